package openvox

import (
	"cmp"
	"net"
	"strings"
	"unicode"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
)

// webserver returns the settings that CA Pods and other Pods share.
func (r *render) webserver() conffile.Object {
	clientAuth := r.at.child("puppetserver.clientAuth").
		oneOf(ptr.Deref(r.spec.PuppetServer.ClientAuth, "want"), "want", "need", "none")
	return conffile.Of("client-auth", clientAuth).
		With("ssl-host", "0.0.0.0").
		With("ssl-port", int32(8140)).
		With("ssl-cert", certFile).
		With("ssl-key", keyFile).
		With("ssl-ca-cert", caFile)
}

func webserverConf(shared conffile.Object, crlFile string) string {
	return conffile.HOCON(conffile.Of("webserver", shared.With("ssl-crl-path", crlFile)))
}

func (r *render) puppetServerConf() string {
	server, at := r.spec.PuppetServer, r.at.child("puppetserver")
	jruby := conffile.Of("ruby-load-path", conffile.Strings(rubyDir+"/vendor_ruby")).
		With("gem-home", dataDir+"/jruby-gems").
		With("gem-path", conffile.Strings(dataDir+"/jruby-gems", dataDir+"/vendored-jruby-gems", rubyDir+"/vendor_gems")).
		With("server-conf-dir", confDir).
		With("server-code-dir", codeDir).
		With("server-var-dir", "/run/puppetserver").
		With("server-run-dir", "/run/puppetserver/run").
		With("server-log-dir", logDir+"/puppetserver").
		With("max-active-instances", int32(1)).
		With("max-requests-per-instance", at.child("maxRequestsPerInstance").atLeast(server.MaxRequestsPerInstance, 0)).
		With("borrow-timeout", at.child("borrowTimeout").atLeast(cmp.Or(server.BorrowTimeout, 1200000), 0)).
		With("compile-mode", at.child("compileMode").oneOf(ptr.Deref(server.CompileMode, "off"), "jit", "off"))

	var client conffile.Object
	if ms := server.HTTPClient.ConnectTimeoutMs; ms != nil {
		client = client.With("connect-timeout-milliseconds", at.child("httpClient.connectTimeoutMs").atLeast(*ms, 0))
	}
	if ms := server.HTTPClient.IdleTimeoutMs; ms != nil {
		client = client.With("idle-timeout-milliseconds", at.child("httpClient.idleTimeoutMs").atLeast(*ms, 0))
	}
	return conffile.HOCON(conffile.Of("jruby-puppet", jruby).
		With("http-client", client).
		With("profiler", conffile.Object{}).
		With("dropsonde", conffile.Of("enabled", false)))
}

func (r *render) metricsConf() string {
	var reporters conffile.Object
	if r.spec.Metrics.JMX.Enabled {
		reporters = reporters.With("jmx", conffile.Of("enabled", true))
	}
	graphite, at := r.spec.Metrics.Graphite, r.at.child("metrics.graphite")
	port := ptr.Deref(graphite.Port, 2003)
	if port < 1 || port > 65535 {
		at.child("port").invalid("is %d; use a port from 1 to 65535", port)
	}
	interval := at.child("updateIntervalSeconds").atLeast(ptr.Deref(graphite.UpdateIntervalSeconds, 60), 1)
	if graphite.Enabled {
		reporters = reporters.With("graphite", conffile.Of("enabled", true).
			With("host", at.child("host").hostName(graphite.Host)).
			With("port", port).
			With("update-interval-seconds", interval))
	}
	metrics := conffile.Of("server-id", "localhost")
	if r.spec.Metrics.Enabled {
		metrics = metrics.With("registries", conffile.Of("puppetserver", conffile.Of("reporters", reporters)))
	}
	return conffile.HOCON(conffile.Of("metrics", metrics))
}

// hoconText returns a required value, having reported it if the server would
// not read it as written.
func (f field) hoconText(value string) string {
	if f.required(value) {
		f.check(conffile.CheckHOCON(value))
	}
	return value
}

// hostName is hoconText for a host, which must have nothing around it.
func (f field) hostName(host string) string {
	if !f.required(host) || !f.check(conffile.CheckPrintable(host)) || !f.check(conffile.CheckHOCON(host)) {
		return host
	}
	if _, _, err := net.SplitHostPort(host); err == nil || strings.ContainsFunc(host, unicode.IsSpace) || strings.Contains(host, "/") {
		f.invalid("must be a host name or an IP address alone; remove any space, scheme, port or path")
	}
	return host
}

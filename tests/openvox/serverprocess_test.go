package openvox_test

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const puppetserverJar = "/usr/share/puppetserver/puppetserver.jar"

// server is a running puppetserver.
type server struct {
	url, logFile string
}

// startServer mounts files as a server Pod would, under a temporary root, and
// starts Debian's puppetserver on them. It changes only their container paths
// and the address to listen on.
func startServer(t *testing.T, files map[string]string, p *pki, isCA bool) server {
	root, port := t.TempDir(), freePort(t)
	relocate := strings.NewReplacer(
		"/etc/puppetlabs", root+"/etc", "/opt/puppetlabs", root+"/opt", "/var/log/puppetlabs", root+"/log",
		"/var/run/puppetlabs", root+"/run", "/run/puppetserver", root+"/run/puppetserver",
		`"0.0.0.0"`, `"127.0.0.1"`, "ssl-port: 8140", "ssl-port: "+port)
	puppetDir, serverDir := root+"/etc/puppet/", root+"/etc/puppetserver/"
	mounts := map[string]string{
		"puppet.conf": puppetDir + "puppet.conf", "puppetdb.conf": puppetDir + "puppetdb.conf", "routes.yaml": puppetDir + "routes.yaml",
		"logback.xml": serverDir + "logback.xml",
	}
	for _, name := range []string{"puppetserver.conf", "auth.conf", "ca.conf", "product.conf", "metrics.conf"} {
		mounts[name] = serverDir + "conf.d/" + name
	}
	webserver, services := "webserver.conf", "ca-disabled.cfg"
	if isCA {
		webserver, services = "webserver-ca.conf", "ca-enabled.cfg"
	}
	mounts[webserver], mounts[services] = serverDir+"conf.d/webserver.conf", serverDir+"services.d/ca.cfg"
	for name, path := range mounts {
		if content, ok := files[name]; ok {
			writeFile(t, path, relocate.Replace(content))
		}
	}
	if !strings.Contains(relocate.Replace(files[webserver]), `ssl-host: "127.0.0.1"`) {
		t.Fatalf("%s would not listen on loopback alone:\n%s", webserver, files[webserver])
	}
	installImage(t, root)
	installCertificates(t, p, puppetDir, isCA)

	s := server{url: "https://127.0.0.1:" + port, logFile: root + "/stdout"}
	log, err := os.Create(s.logFile)
	must(t, err)
	cmd := exec.Command("java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8",
		"-Djruby.lib=/usr/share/jruby/lib", "-jar", puppetserverJar,
		"--config", serverDir+"conf.d", "--bootstrap-config", serverDir+"services.d")
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, log, log
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
		log.Close()
	})

	poll, deadline := time.Tick(200*time.Millisecond), time.After(5*time.Minute)
	for anonymous := p.client(t, "", false); ; {
		select {
		case <-exited:
			t.Fatalf("puppetserver stopped:\n%s", s.log(t))
		case <-deadline:
			t.Fatalf("puppetserver never became ready:\n%s", s.log(t))
		case <-poll:
		}
		if status, _, _ := s.call(anonymous, "GET /status/v1/simple", ""); status == http.StatusOK {
			return s
		}
	}
}

// installImage provides what the server image holds besides the rendered files.
func installImage(t *testing.T, root string) {
	writeFile(t, root+"/etc/puppetserver/conf.d/global.conf", fmt.Sprintf("global.logging-config: %q\n", root+"/etc/puppetserver/logback.xml"))
	writeFile(t, root+"/etc/code/environments/production/manifests/site.pp", "")
	for link, target := range map[string]string{
		"/etc/puppetserver/conf.d/web-routes.conf":          "/etc/puppet/puppetserver/conf.d/web-routes.conf",
		"/etc/puppetserver/services.d/bootstrap.cfg":        "/etc/puppet/puppetserver/services.d/bootstrap.cfg",
		"/opt/puppet/lib/ruby/vendor_ruby":                  "/usr/lib/puppetserver/ruby/vendor_ruby",
		"/opt/server/data/puppetserver/vendored-jruby-gems": "/usr/lib/puppetserver/vendored-jruby-gems",
	} {
		must(t, os.MkdirAll(filepath.Dir(root+link), 0o755))
		must(t, os.Symlink(target, root+link))
	}
	for _, dir := range []string{"/run/puppetserver/run", "/log/puppetserver"} {
		must(t, os.MkdirAll(root+dir, 0o755))
	}
}

func installCertificates(t *testing.T, p *pki, puppetDir string, isCA bool) {
	public, err := x509.MarshalPKIXPublicKey(&p.key.PublicKey)
	must(t, err)
	key, ca := asPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(p.key)), asPEM("CERTIFICATE", p.ca.Raw)
	own := p.issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "puppet"}, DNSNames: []string{"puppet"}})
	files := map[string]string{
		"ssl/certs/ca.pem": ca, "ssl/certs/puppet.pem": asPEM("CERTIFICATE", own.Raw),
		"ssl/private_keys/puppet.pem": key, "ssl/public_keys/puppet.pem": asPEM("PUBLIC KEY", public),
	}
	if isCA {
		files["ssl/crl.pem"] = p.crl(t)
		for name, content := range map[string]string{
			"ca_crt.pem": ca, "ca_key.pem": key, "ca_pub.pem": asPEM("PUBLIC KEY", public), "ca_crl.pem": p.crl(t), "infra_crl.pem": p.crl(t),
			"serial": "1000", "inventory.txt": "", "infra_inventory.txt": "", "infra_serials": "", "signed/.keep": "", "requests/.keep": "",
		} {
			files["ca/"+name] = content
		}
	} else {
		files["crl/ca_crl.pem"] = p.crl(t)
	}
	for name, content := range files {
		writeFile(t, puppetDir+name, content)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// call sends a request such as "GET /status".
func (s server) call(client *http.Client, request, body string) (status int, answer string, err error) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Content-Type", "text/plain")
	resp, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(raw), err
}

func (s server) log(t *testing.T) string {
	raw, err := os.ReadFile(s.logFile)
	must(t, err)
	return string(raw)
}

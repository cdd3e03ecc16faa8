package openvox

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// set puts a setting into section, or reports at f why it cannot be there.
func (f field) set(section *conffile.Section, key, value string) {
	if key == "environment_timeout" && value != "unlimited" && !duration.MatchString(value) {
		f.invalid("is %s; use unlimited, or a whole number with an optional unit s, m, h, d or y", quote(value))
		return
	}
	f.check(section.Set(key, value))
}

func (r *render) puppetConf(ca authority) string {
	puppet, at := r.spec.Puppet, r.at.child("puppet")

	main := conffile.Section{Name: "main"}
	at.set(&main, "confdir", confDir)
	at.set(&main, "vardir", "/opt/puppetlabs/puppet/cache")
	at.set(&main, "logdir", logDir+"/puppet")
	at.set(&main, "codedir", codeDir)
	at.set(&main, "rundir", "/var/run/puppetlabs")
	at.set(&main, "manage_internal_file_permissions", "false")
	at.child("environmentPath").set(&main, "environmentpath", environmentPath(r.spec))
	at.child("hieraConfig").set(&main, "hiera_config", ptr.Deref(puppet.HieraConfig, "$confdir/hiera.yaml"))

	server := conffile.Section{Name: "server"}
	if puppet.EnvironmentTimeout != "" {
		at.child("environmentTimeout").set(&server, "environment_timeout", puppet.EnvironmentTimeout)
	}
	if backend, on := r.storeBackend(); on {
		at.set(&server, "storeconfigs", "true")
		at.child("storeBackend").set(&server, "storeconfigs_backend", backend)
	}
	if reports := r.reports(); reports != "" {
		at.child("reports").set(&server, "reports", reports)
	}
	if ca.ttl > 0 {
		at.set(&server, "ca_ttl", strconv.FormatInt(ca.ttl, 10))
	}
	r.setAutosign(&server, at.child("autosignCommand"))
	r.setExternalNodes(&server, at.child("externalNodesCommand"))

	agent := conffile.Section{Name: "agent"}
	setExtra(&main, at, puppet.ExtraConfig.Main)
	setExtra(&server, at, puppet.ExtraConfig.Server)
	setExtra(&agent, at, puppet.ExtraConfig.Agent)
	return conffile.INI(main, server, agent)
}

func setExtra(section *conffile.Section, puppet field, extra map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		puppet.child("extraConfig").child(section.Name).key(key).set(section, key, extra[key])
	}
}

func (r *render) setAutosign(server *conffile.Section, at field) {
	switch command := r.spec.Puppet.AutosignCommand; {
	case command == "" && r.spec.AuthorityRef == "":
	case command == "":
		at.set(server, "autosign", "/usr/local/bin/openvox-autosign")
	case !strings.HasPrefix(command, "/"):
		at.invalid("must be an absolute path")
	case strings.ContainsFunc(command, unicode.IsSpace):
		at.invalid("takes no arguments, or the server signs nothing; wrap the call in a script")
	default:
		at.set(server, "autosign", command)
	}
}

func (r *render) setExternalNodes(server *conffile.Section, at field) {
	command := r.spec.Puppet.ExternalNodesCommand
	switch {
	case command == "" && r.spec.NodeClassifierRef == "":
		return
	case command == "":
		command = "/usr/local/bin/openvox-enc"
	case !strings.HasPrefix(command, "/"):
		at.invalid("must be an absolute path")
		return
	}
	at.set(server, "node_terminus", "exec")
	at.set(server, "external_nodes", command)
}

func environmentPath(spec v1alpha1.ConfigSpec) string {
	return ptr.Deref(spec.Puppet.EnvironmentPath, codeDir+"/environments")
}

func (r *render) storeBackend() (backend string, on bool) {
	return ptr.Deref(r.spec.Puppet.StoreBackend, "puppetdb"), ptr.Deref(r.spec.Puppet.Storeconfigs, true)
}

// reports returns the report processors, with the one that serves
// ReportProcessor objects added when there are any.
func (r *render) reports() string {
	reports := ptr.Deref(r.spec.Puppet.Reports, "puppetdb")
	if len(r.processors) == 0 || listHas(reports, "webhook") {
		return reports
	}
	if reports == "" {
		return "webhook"
	}
	return reports + ",webhook"
}

func listHas(commaList, want string) bool {
	return slices.ContainsFunc(strings.Split(commaList, ","), func(item string) bool {
		return strings.TrimSpace(item) == want
	})
}

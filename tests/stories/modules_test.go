package stories

import (
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestHeartbeatsMakeUpForLostEventsAndAreTraced(t *testing.T) {
	received, env := collect(t, "grpc")
	s := withNamespace(alone(t, cluster.Layout{
		Serve: []string{"watcher", "secrets-generator,stek-rotator,primary-selector,config-renderer"},
		Env:   env,
		Flags: []string{"--secrets-heartbeat=1", "--stek-heartbeat=1", "--rbp-heartbeat=1", "--serverside-heartbeat=1", "--serverside-namespaces=heartbeats"},
	}))
	s.must(s.wheelhouse.Replicas[1].Stop())
	s.namespace("heartbeats")
	s.define("@-secrets", "secretdef", onePassword)
	s.define("@-keys", "stekdef", "keys: {}")
	s.apply(definitionManifest("heartbeats", "slices", "ssmdef", strings.Replace(endpointSlice("a", "192.0.2.1"), "@", "heartbeats", 1)))
	s.apply(stickyWorkload("Deployment", "@", "web", 1))
	s.gets("Deployment web", "status.readyReplicas", "1")

	// Three purges are more than the event and the beat that repeats it.
	s.must(s.wheelhouse.NATS.With(func(js jetstream.JetStream) error {
		events, err := js.Stream(s.Context(), stream)
		for i := 0; i < 3 && err == nil; i++ {
			s.eventually(func() error {
				_, err := events.GetLastMsgForSubject(s.Context(), "wheelhouse.v1.primary-selector.Deployment."+s.id+".web")
				return err
			})
			err = events.Purge(s.Context())
		}
		return err
	}))
	s.must(s.wheelhouse.Start(s.Context()))
	s.appears("Secret db")
	s.appears("Secret keys")
	s.appears("EndpointSlice heartbeats/a")
	s.primary("v1")

	for service, step := range map[string]string{
		"secrets-generator": "keep secret", "stek-rotator": "keep ticket keys", "primary-selector": "promote", "config-renderer": "apply object",
	} {
		logged := regexp.MustCompile(`"service":"` + service + `","object":"(?:` + s.id + `|heartbeats)/.*"trace_id":"(\w+)"`)
		s.eventually(func() error {
			var names []string
			for _, line := range logged.FindAllStringSubmatch(s.wheelhouse.Logs(), -1) {
				for _, sp := range received.trace(line[1]) {
					names = append(names, "["+sp.service+": "+sp.Name+"]")
				}
			}
			return s.holds(strings.Join(names, " "), "[watcher: send "+service, "["+service+": "+step+"]")
		})
	}
}

func TestAModulesSettingsReachItAndTheWatcher(t *testing.T) {
	s := unattended(t)
	const values = `operator:
  rbp: {heartbeat: 10}
  secretsmanager: {heartbeat: 40, label: example.test/secrets}
  stekmanager: {heartbeat: 50}
  serversidemanager: {heartbeat: 45, namespaces: [a, b], kinds: [{kind: Service, resource: services}, {group: apps, kind: DaemonSet, resource: daemonsets}]}`
	all := s.workloads(values)
	for service, flags := range map[string][]string{
		"primary-selector":  {"--rbp-heartbeat=10s"},
		"secrets-generator": {"--secrets-heartbeat=40s", "--secrets-label=example.test/secrets"},
		"stek-rotator":      {"--stek-heartbeat=50s", "--stek-label=wheelhouse.dev/stek"},
		"config-renderer":   {"--serverside-heartbeat=45s", "--serverside-namespaces=a,b", "--serverside-kinds=Service,DaemonSet.apps"},
	} {
		s.must(s.holds(asJSON(all[service]), flags...))
		s.must(s.holds(asJSON(all["watcher"]), flags...))
	}
	manifest, err := s.template(values)
	s.must(err)
	s.must(s.holds(manifest, `{"apiGroups":["apps"],"resources":["daemonsets"],"verbs":["get","list","create","patch","delete"]}`))
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

const killPods = "delete pods --force --grace-period 0 --namespace " + own

func TestTheDefaultInstallation(t *testing.T) {
	s := open(t)
	s.step("installs at the restricted level", func() {
		s.kubectl("label namespace " + own + " pod-security.kubernetes.io/enforce=restricted")
		s.publish(false, web)
		s.install("{}")
		s.register()
		s.neverCrashed()
	})
	credentials := func() string {
		return s.kubectl("get secret shturval-services-bus -o jsonpath={.data} --namespace " + own)
	}
	first := credentials()

	s.step("the webhooks label and refuse", s.webhooksAnswer)
	s.step("runs a release, and repairs it", func() {
		s.greet("hello")
		s.kubectl("delete service shop --namespace " + work)
		s.says("hello")
	})
	s.step("finishes a change while all its Pods are killed", func() {
		s.greet("again", func() { s.kubectl(killPods + " --all") })
	})
	s.step("takes over its own release, and replaces every Pod", func() {
		s.replacing(func() { s.self("9.0.0", "operator: {podAnnotations: {round: one}}") })
	})
	s.step("a version that cannot start leaves the old Pods serving", func() {
		old := s.pods()
		s.self("9.1.0", "operator: {flags: {no-such-flag: 1}}")
		s.eventually(func() error {
			if _, err := s.plane.Done(s.Context(), "shturval-services"); err == nil || !strings.Contains(err.Error(), "NotHealthy") {
				return fmt.Errorf("want it not healthy, got: %w", err)
			}
			return nil
		})
		s.greet("still")
		now := s.pods()
		for uid, pod := range old {
			if _, alive := now[uid]; !alive {
				t.Fatalf("%s is gone", pod.Name)
			}
		}
	})
	s.step("correcting the service config recovers", func() {
		s.replacing(func() { s.self("9.1.0", "operator: {podAnnotations: {round: two}}") })
		s.webhooksAnswer()
	})
	s.step("brings back a bus that was deleted", func() {
		s.kubectl("delete deployment shturval-services-bus --cascade=foreground --namespace " + own)
		s.greet("back")
	})
	if credentials() != first {
		t.Error("the bus's credentials have changed")
	}

	s.step("uninstalls, and the release runs on", func() {
		kept := "get -o jsonpath={..uid}{..deletionTimestamp} ssc/shop deployment/shop crd/shturvalserviceconfigs.ops.shturval.tech --namespace " + work
		before := s.kubectl(kept)
		s.kubectl("delete ssc shturval-services --timeout " + patience.String())
		s.helm("uninstall", "shturval-services", "--wait", "--cascade", "foreground")
		s.helm("uninstall", "shturval-services-crds", "--wait")
		if left := s.pods(); len(left) > 0 {
			t.Errorf("%d Pods are left", len(left))
		}
		if after := s.kubectl(kept); after != before {
			t.Errorf("the managed objects went from %s to %s", before, after)
		}
		s.says("back")
	})
}

func (s *site) webhooksAnswer() {
	s.Helper()
	try := func(spec string) (string, error) {
		return s.plane.Kubectl(s.Context(), s.config("trial", spec), "create", "--dry-run=server", "-o", "jsonpath={.metadata.labels}", "-f", "-")
	}
	// Until the Service has its route, every write is let through.
	s.eventually(func() error {
		if _, err := try("version: soon"); err == nil || !strings.Contains(err.Error(), "neither a version nor a range") {
			return fmt.Errorf("a bad version gave: %w", err)
		}
		if labels, err := try("serviceclass: store"); !strings.Contains(labels, `"shturval.tech/class":"store"`) {
			return fmt.Errorf("the labels are %q: %w", labels, err)
		}
		return nil
	})
}

func TestThreeBusNodesAndStandbys(t *testing.T) {
	s := open(t)
	s.step("installs", func() {
		s.publish(false, web)
		s.install("{bus: {nodes: 3}, operator: {leaderElection: true}, services: {helm-executor: {replicaCount: 2}}}")
		s.register()
		s.greet("hello")
	})
	s.step("works on after a bus node and the leading executor are killed", func() {
		holder := s.kubectl("get lease wheelhouse-helm-executor -o jsonpath={.spec.holderIdentity} --namespace " + own)
		leader, _, _ := strings.Cut(holder, "_")
		s.kubectl(killPods + " shturval-services-bus-0 " + leader)
		s.greet("again")
	})
	s.step("updates itself, one bus node at a time", func() {
		s.replacing(func() { s.self("9.0.0", "operator: {podAnnotations: {round: one}}") })
		s.greet("updated")
	})
}

func TestOneDeploymentInstallsTheNetworkPlugin(t *testing.T) {
	s := open(t)
	file := os.Getenv("WHEELHOUSE_E2E_NETWORK_CONFIG")
	if file == "" {
		t.Skip("takes the node's network plugin away, so it runs only on the throwaway node")
	}
	config, err := os.ReadFile(file)
	s.must(err)
	plugin := chartserver.Chart{Name: "network", Version: "1.0.0", Files: chartserver.Files{"templates/agent.yaml": fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network}
spec:
  selector: {matchLabels: {app: network}}
  template:
    metadata: {labels: {app: network}}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: %q}}]
      containers:
      - name: agent
        image: %q
        env: [{name: CONFIG, value: %q}]
        command: [busybox, sh, -c, 'echo "$CONFIG" >/cni/new && busybox mv /cni/new /cni/%s && busybox sleep 1d']
        volumeMounts: [{name: cni, mountPath: /cni}]
`, filepath.Dir(file), busybox, config, filepath.Base(file))}}

	s.step("starts on a node that has no network", func() {
		s.must(os.Remove(file))
		t.Cleanup(func() { s.must(os.WriteFile(file, config, 0o644)) })
		s.kubectl("wait node/node --for condition=Ready=false --timeout 1m")
		s.publish(true, web, plugin)
		s.install("{single: true, operator: {hostNetwork: true}}")
		s.register()
		s.webhooksAnswer()
	})
	s.step("installs the plugin, and then a release that needs it", func() {
		s.apply(s.config("network", "chart: network"))
		s.greet("hello")
	})
	s.step("updates itself on the host's ports", func() {
		s.replacing(func() { s.self("9.0.0", "operator: {podAnnotations: {round: one}}") })
	})
}

package stories

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// answer is what a command printed.
type answer struct {
	*story
	out, notes string
}

func (s *story) command(args string) *exec.Cmd {
	s.Helper()
	cmd, err := plane.Command(s.Context(), strings.Fields(s.fill(args))...)
	s.must(err)
	return cmd
}

// cli runs the command line with a text as its input, and checks its exit code.
func (s *story) cli(code int, args string, stdin ...string) answer {
	s.Helper()
	cmd := s.command(args)
	var out, notes bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.fill(strings.Join(stdin, "\n---\n"))), &out, &notes
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.Fatalf("wheelhouse %s: %v, want the exit code %d\n%s%s", s.fill(args), err, code, &out, &notes)
	}
	return answer{s, out.String(), notes.String()}
}

// shows looks for parts in both streams. The width of a gap does not count.
func (a answer) shows(parts ...string) answer {
	a.Helper()
	a.must(a.holds(strings.Join(strings.Fields(a.out+a.notes), " "), parts...))
	return a
}

func (a answer) hides(parts ...string) answer {
	a.Helper()
	for _, part := range parts {
		if strings.Contains(a.out+a.notes, a.fill(part)) {
			a.Fatalf("%q is in:\n%s%s", a.fill(part), a.out, a.notes)
		}
	}
	return a
}

// stream starts a command, and returns a call that waits until it has printed some parts.
func (s *story) stream(args string) (printed func(parts ...string) string) {
	cmd := s.command(args)
	pipe, err := cmd.StdoutPipe()
	s.must(err)
	cmd.Stderr = cmd.Stdout
	s.must(cmd.Start())
	s.Cleanup(func() { _ = cmd.Wait() }) // the story's context has ended it
	var mu sync.Mutex
	var all string
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			mu.Lock()
			all += strings.Join(strings.Fields(lines.Text()), " ") + "\n"
			mu.Unlock()
		}
	}()
	return func(parts ...string) (seen string) {
		s.Helper()
		s.eventually(func() error {
			mu.Lock()
			defer mu.Unlock()
			seen = all
			return s.holds(all, parts...)
		})
		return seen
	}
}

func TestStatusAndWhyFollowAChainToItsPod(t *testing.T) {
	s := together(t, app)
	s.decree("v2", cluster.CannotPull)
	s.ssc("@-db", `{serviceclass: "@-sql", customvalues: {tag: v2}}`)
	s.ssc("@-cache", `dependencyclass: ["@-sql"]`)
	s.ssc("@-shop", `dependency: ["@-cache"]`)
	s.ssp("@-sale", "@-shop", `customvalues: {greeting: sale}`)
	s.says("SSC @-db", "Healthy", "ErrorServiceNotHealthy", "cannot pull")
	s.says("SSC @-cache", "Install", "WaitingInstallDependency")
	s.says("SSC @-shop", "Install", "WaitingInstallDependency")

	s.cli(0, "status -n @").shows("@-db @ app 1.0.0 auto ErrorServiceNotHealthy", "@-shop @ app - auto WaitingInstallDependency Waiting for @-cache")
	s.cli(0, "why @-shop").shows("@-shop waits for @-cache └─ @-cache waits for the class @-sql └─ @-db is installed, but not healthy └─ Deployment @/@-db",
		`cannot pull the image "example.test/app:v2"`, "kubectl -n @ describe pod @-db-").hides("\x1b")
	s.cli(0, "why @-shop --color always").shows("\x1b[31m")
	s.cli(1, "why @-shpo").shows(`did you mean "@-shop"?`)
	s.cli(0, "graph @-shop").shows("└─ class @-sql └─ @-db (ErrorServiceNotHealthy)")
	s.cli(1, "wait @-shop --timeout 2s").shows("not ready after 2s", "WaitingInstallDependency")
	s.cli(0, "__complete why @-s").shows("@-shop").hides("@-db")

	watched, waited := s.stream("status --watch -n @"), s.stream("wait @-shop @-db")
	watched("@-shop - WaitingInstallDependency")
	s.decree("v2", cluster.Runs)
	waited("@-db is ready", "@-shop is ready")
	watched("@-shop 1.0.0 Ready")
	s.cli(0, "status @-shop").shows("Patches: @-sale", "Deployment @/@-shop is healthy", "History: 1 deployed 1.0.0")
	s.cli(0, "status @-shop -o json").shows(`"ready": true`)
	s.delete("SSC @-shop")
	watched("Deleted")
}

func TestReconcileFindsANewVersionAtOnce(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `version: 1.x`)
	s.publish(app.With("1.1.0", nil))
	s.cli(1, "reconcile @-web --as nobody").shows("forbidden")
	s.cli(0, "reconcile @-web --with-repo")
	s.gets("SSC @-web", "status.currentVersion", "1.1.0")
}

func TestConnectionsListsWhatAnInstanceProvides(t *testing.T) {
	s := together(t)
	s.publishOKDPExamples()
	s.running("@-lake", `{chart: metastore, version: 4.0.1-1.0.0}`)
	s.cli(0, "connections -n @").shows("@ @-lake metastore 4.0.1-1.0.0 hive @-lake")
	s.cli(0, "connections -n @ -o yaml").shows("thriftUri: thrift://@-lake-hive-metastore.@.svc:9083")

	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: odd-okdp, namespace: "@", labels: {okdp.io/instance: odd}}, data: {service: "\e[2J"}}`)
	s.cli(0, "connections -n @").shows(`odd \u001b[2J`).hides("\x1b")
}

func TestLintAgreesWithTheAPIServer(t *testing.T) {
	s := together(t)
	for spec, code := range map[string]int{"mode: manual": 0, "mode: Manual": 1, "release: a": 1, "version: 1.0": 1, "timeout: soon": 1, "timeout: 0m0s": 1, "timeout: 0h5m": 0, "version: null": 0} {
		manifest := `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@"}, spec: {chart: a, namespace: a, reponame: a, ` + spec + "}}"
		s.cli(code, "lint -f -", "# saved on Windows\r\n"+manifest)
		if _, err := plane.Kubectl(s.Context(), s.fill(manifest), "create", "--dry-run=server", "-f", "-"); (err != nil) != (code == 1) {
			t.Errorf("%s: lint ends with %d, and the server says %v", spec, code, err)
		}
	}
	s.cli(0, "lint --strict -f ../../deploy/examples/platform ../../deploy/examples/openvox.yaml").shows("errors: 0")
}

func TestKubectlRunsThePlugin(t *testing.T) {
	s := together(t)
	dir := s.TempDir()
	s.must(os.Symlink(s.command("").Path, filepath.Join(dir, "kubectl-wheelhouse")))
	for args, want := range map[string]string{"version": "wheelhouse 0.", "why --help": "kubectl wheelhouse why NAME", "status -n " + s.id: "NAMESPACE"} {
		cmd := exec.CommandContext(s.Context(), "kubectl", strings.Fields("wheelhouse "+args)...)
		cmd.Env = append(cmd.Environ(), "KUBECONFIG="+plane.Kubeconfig, "KUBERC=off", "PATH="+dir)
		out, err := cmd.CombinedOutput()
		s.must(err)
		s.must(s.holds(string(out), want))
	}
}

// The Pods of this installation are simulated, so no service of it runs.
func TestDoctorNamesWhatIsBroken(t *testing.T) {
	s := together(t)
	const doctor = "doctor --system-namespace @"
	s.cli(1, doctor).shows("ok crds shturvalserviceconfigs.ops.shturval.tech is current", "failed services none runs in the namespace @")
	s.helm("install @ ../../charts/shturval-services --create-namespace")
	defer s.helm("uninstall @")
	s.kubectl("-n @ wait --for condition=Available deployments --all --timeout 60s")
	s.cli(0, doctor).shows("ok services watcher: 1 of 1", "ok bus bus: 1 of 1", "ok rights watcher", "ok rights patch-merger", "ok rights health-prober", "has no caBundle")

	s.kubectl("delete clusterrolebinding @-shturval-services-patch-merger")
	s.kubectl("-n @ scale deployment @-shturval-services-bus --replicas 0")
	s.gets("Deployment @-shturval-services-bus", "status.readyReplicas", "")
	s.cli(1, doctor).shows("failed bus bus: 0 of 0 Pods are ready; scale it up", "failed rights patch-merger may not list shturvalservicepatches")
}

// No service runs here. Each release has 20 objects, and waits for the one before it.
func BenchmarkCommandLine(b *testing.B) {
	const releases = 1000
	var inventory []string
	for i := range 20 {
		inventory = append(inventory, fmt.Sprintf(`"apps/v1 Deployment bench/part-%d"`, i))
	}
	for i := range releases {
		name := fmt.Sprint("bench-", i)
		err := plane.Apply(b.Context(), fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s},
  spec: {chart: app, namespace: bench, reponame: bench, dependency: [bench-%d], customvalues: {text: %s}}}`, name, i-1, strings.Repeat("x", 1000)))
		if err == nil {
			err = patchStatus(b, name, `{"status": {"ready": false, "appliedGeneration": 1, "appliedMode": "auto", "inventory": [`+strings.Join(inventory, ",")+`], "conditions": [
{"type": "Install", "status": "False", "reason": "WaitingInstallDependency", "message": "Waiting", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, args := range [][]string{{"status"}, {"why", fmt.Sprint("bench-", releases-1)}} {
		b.Run(args[0], func(b *testing.B) {
			if _, err := plane.Command(b.Context()); err != nil { // it builds the program
				b.Fatal(err)
			}
			for b.Loop() {
				cmd, _ := plane.Command(b.Context(), args...)
				if out, err := cmd.Output(); err != nil || bytes.Count(out, []byte("bench-")) < releases {
					b.Fatalf("%v: %.500s", err, out)
				}
			}
		})
	}
}

func patchStatus(b *testing.B, name, patch string) error {
	_, err := plane.Client.Metadata.Resource(serviceconfig.Resource).Patch(b.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return err
}

package stories

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// testPod is a test hook whose image has the tag NAME-TAG, so that a story can decree its fate for one revision.
func testPod(name, annotations string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: "{{ .Release.Name }}-%[1]s", annotations: {helm.sh/hook: test, %[2]s}}
spec: {restartPolicy: Never, nodeName: "{{ .Values.node }}", containers: [{name: check, image: "example.test/check:%[1]s-{{ .Values.tag }}"}]}
`, name, annotations)
}

// serveLogs adds the node "@", whose kubelet gives each container a log of its Pod's name and a text.
func (s *story) serveLogs(text string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "log of %s\n%s\n", strings.Split(r.URL.Path, "/")[3], text)
	}))
	s.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.id}}
	node.Spec.Taints = []corev1.Taint{{Key: "wheelhouse.dev/simulated", Effect: corev1.TaintEffectNoSchedule}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	s.must(plane.Client.Create(s.Context(), node))
	s.Cleanup(func() { _ = plane.Client.Delete(context.Background(), node) }) // the cluster is thrown away in any case
}

func TestTestsRunOnceForEachHealthyRevision(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/first.yaml":  testPod("second", `helm.sh/hook-weight: "2"`),
		"templates/second.yaml": testPod("first", `helm.sh/hook-weight: "1"`),
	}))
	s.exposeAPI()
	s.decree("v1", cluster.Waits)
	s.decree("first-v1", cluster.Waits)
	s.ssc("@-db", `tests: run`)
	s.ssc("@-shop", `dependency: ["@-db"]`)
	s.says("SSC @-db", "Tested", api.ReasonTesting, "once it is healthy")
	s.settled("@-db")
	s.ran("db-first", 0)

	s.decree("v1", cluster.Runs)
	s.says("SSC @-db", "Ready", api.ReasonTesting, "waiting for Pod @/@-db-first")
	s.returns("ConfigMap @-db") // a test holds up no repair
	s.says("SSC @-shop", "Install", api.ReasonWaitingInstallDependency)
	s.ran("db-second", 0)
	s.decree("first-v1", cluster.Runs)
	s.ready("@-shop")
	s.says("SSC @-db", "Tested", api.ReasonTestsPassed, "revision 1")

	// The verdict is on the record.
	s.letGo("@-db")
	s.quietly("@-db", func() { s.running("@-db", `tests: run`) })
	s.ran("db-first", 1)
	s.ran("db-second", 1)
	s.ran("shop-first", 0)

	s.cli(2, "plan -f -"+viaAPI, sscFile("@-db", "chart: app\ntests: run\ncustomvalues: {greeting: new}")).shows("Hook: test Pod @/@-db-first Hook: test Pod @/@-db-second")
	s.cli(0, "plan -f -"+viaAPI, sscFile("@-shop", "chart: app\ntests: run")).shows("has yet to be tested")
	s.running("@-db", `{tests: run, customvalues: {greeting: new}}`)
	s.ran("db-second", 2)
}

func TestAFailedTestRollsBackAndKeepsItsLogs(t *testing.T) {
	const deleted = `helm.sh/hook-delete-policy: "hook-succeeded,hook-failed"`
	s := together(t, app.With("1.0.0", files{
		"templates/pod.yaml": testPod("smoke", deleted),
		"templates/job.yaml": strings.NewReplacer("restartPolicy: Never", "restartPolicy: Never\n      nodeName: \"@\"", "backoffLimit: 0", "backoffLimit: 0\n  ttlSecondsAfterFinished: 0").
			Replace(job("verify", "verify-{{ .Values.tag }}", "helm.sh/hook: test, "+deleted)),
	}))
	s.serveLogs("signing in with open-sesame \x1b[2J as a-private-user")
	spec := func(tag, onFailure string) string {
		return `{tests: run, onFailure: ` + onFailure + `, customvalues: {node: "@", password: open-sesame, tag: ` + tag + `}}`
	}
	s.running("@-web", spec("v1", "retry"))
	s.decree("verify-v2", cluster.Fails)
	s.ssc("@-web", spec("v2", "retry"))
	s.says("SSC @-web", "Ready", api.ReasonTestsFailed, "Job @/@-web-verify has failed", "exited with the code 1")
	s.goes("Job @-web-verify")
	s.goes("Pod @-web-smoke")
	s.cli(1, "test @-web --logs").shows("Pod @/@-web-smoke has passed log of @-web-smoke", "log of @-web-verify-", `signing in with *** \u001b[2J as a-private-user`).hides("open-sesame")
	s.cli(0, "why @-web").shows("wheelhouse test @-web --logs", "wheelhouse rollback @-web")
	s.cli(1, "wait @-web").shows("until a person acts", "TestsFailed")
	s.reported("@-web", "Warning TestsFailed")
	if told := s.field("SSC @-web", "status") + s.events("@-web") + s.wheelhouse.Logs(); strings.Contains(told, "a-private-user") {
		t.Error("a test's log is in the status, an event or wheelhouse's log")
	}

	// The way back leads past the revision that was healthy and failed its tests.
	s.decree("smoke-v3", cluster.Fails)
	s.ssc("@-web", spec("v3", "rollback"))
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback, "failed its tests: Pod @/@-web-smoke has failed", "wheelhouse test @-web --logs 3")
	s.has("Deployment @-web", "spec.template.spec.containers.0.image", "example.test/app:v1")
	s.cli(0, "history @-web").shows("Revision 3: Its tests have failed")
	s.cli(1, "test @-web --logs=3").shows("after a space")
	s.cli(1, "test @-web --logs 3").shows("log of @-web-smoke", "The tests of revision 3 have failed").hides("verify")
}

func TestSuspendAbortAndANewRevisionStopATest(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/test.yaml": testPod("smoke", "")}))
	const policy = `tests: run, onFailure: rollback`
	running := func(revision int) {
		s.Helper()
		s.says("SSC @-web", "Tested", api.ReasonTesting, fmt.Sprintf("revision %d are running", revision))
	}
	s.running("@-web", `{`+policy+`}`)
	s.decree("smoke-v2", cluster.Waits)
	s.ssc("@-web", `{`+policy+`, customvalues: {tag: v2}}`)
	running(2)
	s.cli(0, "suspend @-web")
	s.says("SSC @-web", "Suspended", api.ReasonSuspended)
	s.goes("Pod @-web-smoke")
	s.says("SSC @-web", "Ready", api.ReasonSuspended, "has yet to be tested")
	s.has("SSC @-web", "status.ready", "false")
	s.cli(1, "test @-web").shows("is suspended")

	s.annotate("@-web", api.AnnotationSuspend, "null")
	running(2)
	s.cli(0, "abort @-web").shows("This ends the tests of revision 2")
	s.says("SSC @-web", "Ready", api.ReasonTestsAborted)
	s.goes("Pod @-web-smoke")
	s.quietly("@-web")

	// A Pod that is deleted has not failed, and runs again.
	s.annotate("@-web", api.AnnotationTest, "again")
	running(2)
	s.returns("Pod @-web-smoke")

	s.decree("v3", cluster.Waits)
	s.ssc("@-web", `{`+policy+`, customvalues: {tag: v3}}`)
	s.goes("Pod @-web-smoke")
	s.decree("v3", cluster.Runs)
	s.ready("@-web")
	s.historyIs("@-web", "1:superseded 3:deployed")
}

func TestTestsOnRequest(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"templates/test.yaml": testPod("smoke", "")}))
	s.serveLogs("all is well")
	s.running("@-web", `tests: run`)
	s.says("SSC @-web", "Tested", api.ReasonNoTests)

	const untested = `version: 2.0.0, onFailure: rollback, customvalues: {node: "@"}`
	s.running("@-web", `{`+untested+`}`)
	s.cli(1, "test @-web --logs").shows("has not tested revision 2")
	s.cli(0, "test @-web").shows("log of @-web-smoke all is well", "The tests of revision 2 have passed")
	s.has("SSC @-web", "metadata.annotations.wheelhouse~dev/test", "")

	// Without spec.tests a failure holds nothing back. With it, it undoes no revision that had been ready.
	s.decree("smoke-v1", cluster.Fails)
	s.cli(1, "test @-web -o json").shows(`"outcome": "Failed"`, "all is well")
	s.ready("@-web")
	s.cli(0, "status @-web").shows("Tests: The tests of revision 2 have failed").hides("Tested")
	s.ssc("@-web", `{tests: run, `+untested+`}`)
	s.says("SSC @-web", "Ready", api.ReasonTestsFailed)
	s.quietly("@-web")
	s.decree("smoke-v1", cluster.Runs)
	s.cli(0, "test @-web")
	s.ready("@-web")
	s.ran("smoke", 3)
}

func TestATestHasATimeout(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/test.yaml": testPod("smoke", "")}))
	s.decree("smoke-v1", cluster.CannotPull)
	s.ssc("@-web", `{tests: run, timeout: 1s}`)
	s.says("SSC @-web", "Tested", api.ReasonTestsFailed, "has not finished in time", "cannot pull")
	s.goes("Pod @-web-smoke")
}

func TestARevisionThatHelmHasTestedIsNotTestedAgain(t *testing.T) {
	chart := app.With("1.0.0", files{"templates/test.yaml": testPod("smoke", "")})
	s := together(t, chart)
	s.namespace("@")
	s.helm("install @-tested " + s.packed(chart))
	s.helm("install @-untested " + s.packed(chart))
	s.helm("test @-tested")
	s.running("@-tested", `tests: run`)
	s.running("@-untested", `tests: run`)
	s.ran("@-tested-smoke", 1)
	s.ran("@-untested-smoke", 1)
}

func TestARestartRunsNoTestTwice(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: impatient}, app.With("1.0.0", files{"templates/test.yaml": testPod("smoke", "")}))
	s.decree("smoke-v1", cluster.Waits)
	s.ssc("@-web", `tests: run`)
	s.says("SSC @-web", "Tested", api.ReasonTesting, "are running")
	s.crash()
	s.decree("smoke-v1", cluster.Runs)
	s.revive()
	s.ready("@-web")
	s.ran("smoke", 1)
}

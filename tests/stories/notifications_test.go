package stories

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/notify"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	signingSecret = "whsec_d2hlZWxob3VzZS1zdG9yaWVzLXNpZ25pbmcta2V5"
	hookPath      = "/hooks/a-path-that-is-secret"
)

func init() { apiVersions["Notifier"] = "wheelhouse.dev/v1alpha1" }

// inbox is a webhook's receiver. It checks each signature with the Standard Webhooks library.
type inbox struct {
	*story
	url string

	mu sync.Mutex
	// taken are the events as "subject type", and bodies the last of each.
	taken  []string
	bodies map[string]string
}

// newInbox starts one. refuse, if set, may answer a request in its place.
func (s *story) newInbox(refuse func(http.ResponseWriter, *http.Request, []byte) bool) *inbox {
	box := &inbox{story: s, bodies: map[string]string{}}
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	s.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var event struct{ Type, Subject string }
		if err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &event)); err != nil {
			s.Errorf("%v: %s", err, body)
		}
		if refuse != nil && refuse(w, r, body) {
			return
		}
		box.mu.Lock()
		defer box.mu.Unlock()
		name := event.Subject + " " + strings.TrimPrefix(event.Type, "dev.wheelhouse.")
		box.taken, box.bodies[name] = append(box.taken, name), string(body)
	}))
	s.Cleanup(server.Close)
	s.Cleanup(server.CloseClientConnections)
	box.url = server.URL + hookPath
	return box
}

// gets waits until the events since the last call are exactly these, and returns the last one's body.
func (b *inbox) gets(want ...string) (body string) {
	b.Helper()
	wanted := b.fill(strings.Join(want, ", "))
	b.eventually(func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		got := strings.Join(b.taken, ", ")
		if !strings.HasPrefix(wanted, got) {
			b.Fatalf("the receiver has %q, want %q\n%v", got, wanted, b.bodies)
		}
		if got != wanted {
			return fmt.Errorf("the receiver has %q, want %q", got, wanted)
		}
		b.taken, body = nil, b.bodies[b.fill(want[len(want)-1])]
		return nil
	})
	return body
}

// isQuiet has a Notifier send a sample. That takes a look at the cluster, so whatever else was due would show.
func (b *inbox) isQuiet(notifier string) {
	b.Helper()
	b.cli(0, "notify test "+notifier).shows("has taken the sample")
	b.gets(notifier + " notifier.test")
}

func (s *story) receiverSecret(name, url, token string) {
	s.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: %[2]q, namespace: %[1]s}, stringData: {url: %[3]q, token: %[4]q}}`, cluster.Namespace, name, url, token))
}

// notifier applies one that selects the story's objects, with the Secret of its own name.
func (s *story) notifier(name, spec string) {
	s.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: Notifier, metadata: {name: %[1]q},
  spec: {secretRef: {name: %[1]q}, selector: {matchLabels: {story: "@"}}, %s}}`, name, spec))
	objects := plane.Client.Metadata.Resource(notify.Resource)
	s.Cleanup(func() { _ = objects.Delete(context.Background(), s.fill(name), metav1.DeleteOptions{}) })
}

func (s *story) webhook(name string, to *inbox, spec string) {
	s.Helper()
	s.receiverSecret(name, to.url, signingSecret)
	s.notifier(name, "type: webhook, "+spec)
	s.gets("Notifier "+name, "status.observedGeneration", "1")
}

// selected applies a service config that the story's Notifiers select.
func (s *story) selected(name, spec string) {
	s.Helper()
	s.ssc(name, spec)
	s.patch("SSC "+name, `metadata: {labels: {story: "@"}}`)
}

func TestNotifierTellsOfARootCauseOnceAndOfItsRecovery(t *testing.T) {
	s := together(t, app, chartserver.Chart{Name: "note", Version: "1.0.0", Files: files{"templates/note.yaml": configMap("{{ .Release.Name }}", "")}})
	box := s.newInbox(nil)
	s.decree("v1", cluster.Crashes)
	s.ssc("@-db", ``)
	s.says("SSC @-db", "Healthy", "ErrorServiceNotHealthy", "crash loop")
	for i := range 20 {
		s.selected(fmt.Sprintf("@-app%02d", i), `{chart: note, dependency: ["@-db"]}`)
	}
	for i := range 20 {
		s.says(fmt.Sprintf("SSC @-app%02d", i), "Install", "WaitingInstallDependency")
	}
	s.webhook("@", box, "for: 2s, events: [failed, unhealthy, recovered]")
	s.must(s.holds(box.gets("@-db release.unhealthy"), "is in a crash loop", "kubectl -n @ logs --previous", `"@-app00"`, `"@-app19"`))
	box.isQuiet("@")
	s.decree("v1", cluster.Runs)
	box.gets("@-db release.recovered")
}

func TestNotifierFollowsAReleaseThroughItsLife(t *testing.T) {
	s := together(t, app, app.With("1.1.0", nil))
	box := s.newInbox(nil)
	s.selected("@-web", ``)
	s.ready("@-web")
	s.webhook("@", box, "for: 2s, events: [failed, recovered, upgraded, rolledBack, waitingApproval, driftRepaired]")

	s.ssc("@-web", `{version: 1.1.0, approval: manual}`)
	s.must(s.holds(box.gets("@-web release.waitingApproval"), "wheelhouse approve @-web"))
	s.ssc("@-web", `version: 1.1.0`)
	s.must(s.holds(box.gets("@-web release.upgraded"), "from 1.0.0 to 1.1.0"))
	s.patch("Deployment @-web", setImage("by-hand"))
	s.must(s.holds(box.gets("@-web release.driftRepaired"), "which meddler had edited"))

	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: "@"}, stringData: {value: hunter2-is-no-number}}`)
	s.ssc("@-web", `{version: 1.1.0, valuesFrom: [{kind: Secret, name: login, key: value, targetPath: replicas}]}`)
	if body := box.gets("@-web release.failed"); strings.Contains(body, "hunter2") || !strings.Contains(body, "replicas") {
		t.Errorf("the message has the Secret's value, or lacks the cause: %s", body)
	}
	s.ssc("@-web", `{version: 1.1.0, onFailure: rollback, timeout: 1s, customvalues: {tag: crashes}}`)
	s.must(s.holds(box.gets("@-web release.rolledBack"), "Rolled back to version 1.1.0"))
	s.ssc("@-web", `{version: 1.1.0, customvalues: {greeting: mended}}`)
	box.gets("@-web release.upgraded", "@-web release.recovered")
}

func TestNotifierRetriesARefusingReceiverAndHoldsUpNoOther(t *testing.T) {
	s := together(t, app)
	var mu sync.Mutex
	var attempts []time.Time
	var ids []string
	var open atomic.Bool
	refusing := s.newInbox(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		attempts, ids = append(attempts, time.Now()), append(ids, r.Header.Get("Webhook-Id"))
		refused := !open.Load()
		if refused {
			w.Header().Set("Retry-After", "3")
			http.Error(w, "too many posts to "+r.URL.Path, http.StatusTooManyRequests)
		}
		return refused
	})
	var hanging atomic.Int32
	silent := s.newInbox(func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		hanging.Add(1)
		defer hanging.Add(-1)
		<-r.Context().Done()
		return true
	})
	s.webhook("@-refusing", refusing, "for: 0s, events: [failed]")
	for i := range 6 { // more than there are workers
		s.webhook(fmt.Sprint("@-silent", i), silent, "for: 0s, events: [failed]")
	}
	s.gets("Repo @", "status.ready", "true")
	s.selected("@-web", `version: 9.9.9`)

	s.eventually(func() error {
		if n := hanging.Load(); n != 6 {
			return fmt.Errorf("%d requests wait at once, want all 6", n)
		}
		return nil
	})
	message := s.says("Notifier @-refusing", "Ready", "DeliveryFailed", "answered 429 Too Many Requests: too many posts")
	s.cli(0, "status").shows("Notifier @-refusing is failing (DeliveryFailed)").hides("that-is-secret")
	s.cli(1, "doctor --system-namespace @").shows("warning notifiers Notifier @-refusing is failing")
	open.Store(true)
	refusing.gets("@-web release.failed")
	s.says("Notifier @-refusing", "Ready", "Ready")
	mu.Lock()
	for i := 1; i < len(attempts); i++ {
		if gap := attempts[i].Sub(attempts[i-1]); gap < 2900*time.Millisecond || ids[i] != ids[0] {
			t.Errorf("attempt %d came after %s, with the ID %s for %s", i+1, gap, ids[i], ids[0])
		}
	}
	mu.Unlock()
	s.says("Notifier @-silent5", "Ready", "DeliveryFailed", "gave no answer within 10s")
	if all := message + s.events("@-refusing") + s.wheelhouse.Logs(); strings.Contains(all, "that-is-secret") || strings.Contains(all, signingSecret) {
		t.Error("the status, an Event or the log holds a credential")
	}
}

func TestNotifierGoesOnPastAMessageThatIsAlwaysRefused(t *testing.T) {
	s := together(t, app)
	box := s.newInbox(func(w http.ResponseWriter, _ *http.Request, body []byte) bool {
		refused := strings.Contains(string(body), s.id+"-a")
		if refused {
			w.WriteHeader(http.StatusBadRequest)
		}
		return refused
	})
	s.gets("Repo @", "status.ready", "true")
	s.selected("@-a", `version: 9.9.9`)
	s.webhook("@", box, "for: 0s")
	s.says("Notifier @", "Ready", "DeliveryFailed", "400")
	s.selected("@-b", `version: 9.9.9`)
	box.gets("@-b release.failed")
}

func TestNotifierSaysWhatIsWrongWithItsSettings(t *testing.T) {
	s := together(t)
	box := s.newInbox(nil)
	s.notifier("@", "type: webhook")
	s.says("Notifier @", "Ready", "InvalidReceiver", "the Secret "+cluster.Namespace+"/@ does not exist")
	s.cli(1, "notify test @").shows("could not send the sample", "does not exist")
	s.cli(1, "notify test @x").shows(`there is no Notifier "@x"`)
	s.receiverSecret("@", "chat.example.test/that-is-secret", "")
	s.says("Notifier @", "Ready", "InvalidReceiver", "begins with https://")
	s.receiverSecret("@", box.url, signingSecret)
	s.says("Notifier @", "Ready", "Ready")
	box.isQuiet("@")
	s.has("Notifier @", "metadata.annotations", "")

	s.patch("Notifier @", `spec: {type: telegram}`)
	s.says("Notifier @", "Ready", "InvalidNotifier", "spec.channel")
	s.patch("Notifier @", `spec: {type: gitea}`)
	s.says("Notifier @", "Ready", "NoMatchingSource")
	s.patch("Notifier @", `spec: {type: webhook, secretRef: {namespace: kube-system}}`)
	s.says("Notifier @", "Ready", "InvalidReceiver", "move it to "+cluster.Namespace)
}

func TestNotifierNeitherLosesNorRepeatsAFailure(t *testing.T) {
	s := alone(t, cluster.Layout{
		Serve: []string{"watcher", "patch-merger,helm-executor,health-prober", "notifier", "notifier"},
		Flags: []string{"--ack-wait=2s", "--cluster-name=prod", "--page-url=https://page.example.test/"},
	}, app)
	began := time.Now()
	s.gets("Repo @", "status.ready", "true")
	s.selected("@-a", `version: 9.9.9`)
	s.says("SSC @-a", "Install", "ErrorInstallService")
	if paid := plane.Audit.Since(began, func(r cluster.Request) bool {
		return r.UserAgent == "wheelhouse-notifier" || r.UserAgent == "wheelhouse-watcher" && r.Object.Resource == "events"
	}); len(paid) > 0 {
		t.Errorf("a cluster with no Notifier has paid for %v", paid)
	}

	// In the middle of a request, the sender freezes and loses its lock with the bus, and the other replica looks.
	sender, other := s.wheelhouse.Serving("notifier")[0], s.wheelhouse.Serving("notifier")[1]
	other.Kill()
	arrived, wiped := make(chan struct{}), make(chan struct{})
	first := sync.OnceFunc(func() { close(arrived); <-wiped })
	box := s.newInbox(func(http.ResponseWriter, *http.Request, []byte) bool { first(); return false })
	s.webhook("@", box, "for: 1s, events: [failed, recovered]")
	select {
	case <-arrived:
	case <-time.After(patience):
		t.Fatal("nothing was sent")
	}
	sender.Signal(syscall.SIGSTOP)
	bus, wipedAt := s.wheelhouse.NATS, time.Now()
	err := errors.Join(bus.Wipe(), bus.Start(t.Context()), other.Start(), cluster.Eventually(t.Context(), 8*time.Second, func() error {
		if len(plane.Audit.Since(wipedAt, func(r cluster.Request) bool {
			return r.UserAgent == "wheelhouse-notifier" && r.Object.Resource == "configmaps"
		})) == 0 {
			return errors.New("the other replica has not looked")
		}
		return nil
	}))
	sender.Signal(syscall.SIGCONT)
	close(wiped)
	s.must(err)
	s.must(s.holds(box.gets("@-a release.failed"), `"source":"/wheelhouse/prod"`, `"link":"https://page.example.test/#/releases/@-a"`))
	box.isQuiet("@")

	sender.Kill()
	other.Kill()
	s.selected("@-b", `version: 9.9.9`)
	s.says("SSC @-b", "Install", "ErrorInstallService")
	s.must(errors.Join(bus.Wipe(), bus.Start(t.Context())))
	s.revive()
	box.gets("@-b release.failed")
	box.isQuiet("@")

	// A restore brings back the Notifier, its Secret and its ledger, and no status.
	file, ledger := filepath.Join(t.TempDir(), "backup.yaml"), "ConfigMap "+cluster.Namespace+"/wheelhouse-notifier-@"
	s.cli(0, "backup -f "+file).shows("Notifiers 1", "Ledgers of Notifiers 1")
	s.cli(0, "restore -f "+file)
	s.must(s.wheelhouse.Stop())
	for _, object := range []string{"Notifier @", ledger, "Secret " + cluster.Namespace + "/@"} {
		s.delete(object)
	}
	for _, name := range []string{"@-a", "@-b"} {
		s.patch("SSC "+name, `[{op: remove, path: /status}]`, "status")
	}
	s.cli(0, "restore -f "+file)
	s.revive()
	s.says("SSC @-a", "Install", "ErrorInstallService")
	s.says("SSC @-b", "Install", "ErrorInstallService")
	box.isQuiet("@")
	s.ssc("@-a", ``)
	box.gets("@-a release.recovered")
}

func TestNotifierTellsOfACommitThatIsRefused(t *testing.T) {
	s := together(t)
	box, g := s.newInbox(nil), s.git()
	g.commit("Start", files{"repo.yaml": manifestFile("ShturvalRepoConfig", "@", "address: "+s.repo.URL)})
	s.source("@", g.URL, "interval: 1s")
	s.patch("Source @", `metadata: {labels: {story: "@"}}`)
	s.webhook("@", box, "for: 1s")
	s.must(s.holds(box.gets("@ source.failed"), "repo.yaml:", "spec.address", "Push a commit that corrects it"))
	g.commit("Correct the field", files{"repo.yaml": g.repoFile()})
	box.gets("@ source.recovered")
}

func TestTheChartGivesTheNotifierItsSettingsAndNoMoreRightsThanItNeeds(t *testing.T) {
	s := together(t)
	const own = "services: {notifier: {clusterName: prod, pageURL: 'https://page.example.test'}}"
	s.must(s.holds(asJSON(s.workloads(own)["notifier"]), "--cluster-name=prod", "--page-url=https://page.example.test"))
	s.must(s.holds(asJSON(s.workloads("single: true\n" + own)["all"]), "--cluster-name=prod", "--page-url=https://page.example.test"))
	for values, flag := range map[string]string{
		"services: {web: {enabled: true}}":                                                   "--page-url=https://ops.example.test",
		"services: {web: {enabled: true}, notifier: {pageURL: 'https://page.example.test'}}": "--page-url=https://page.example.test",
	} {
		s.must(s.holds(asJSON(s.workloads(values + "\nweb: {url: 'https://ops.example.test'}")["notifier"]), flag))
	}
	if got := asJSON(s.workloads("web: {url: 'https://ops.example.test'}")["notifier"]); strings.Contains(got, "ops.example.test") {
		t.Errorf("messages link to a page that is off: %s", got)
	}
	for _, action := range []string{"get secrets --namespace default", "list secrets --namespace " + cluster.Namespace, "update configmaps --namespace default", "patch notifiers", "patch shturvalserviceconfigs"} {
		args := "auth can-i " + action + " --as system:serviceaccount:" + cluster.Namespace + ":shturval-services-notifier"
		if out, _ := plane.Kubectl(t.Context(), "", strings.Fields(args)...); strings.Contains(out, "yes") {
			t.Errorf("the notifier may %s", action)
		}
	}
}

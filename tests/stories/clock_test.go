package stories

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// shiftedServer returns a kubeconfig for a proxy whose answers are dated later than this machine's clock.
func shiftedServer(t *testing.T, by time.Duration) (kubeconfig string) {
	target, err := url.Parse(plane.Client.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(plane.Client.Config); err != nil {
		t.Fatal(err)
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(resp *http.Response) error {
		resp.Header.Set("Date", time.Now().Add(by).UTC().Format(http.TimeFormat))
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, kubeconfig); err != nil {
		t.Fatal(err)
	}
	return kubeconfig
}

func TestStoredTimesAreByTheAPIServersClock(t *testing.T) {
	const shift = 24 * time.Hour
	s := alone(t, cluster.Layout{Flags: []string{"--kubeconfig", shiftedServer(t, shift)}}, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-install")}))
	isShifted := func(what string, at time.Time) {
		t.Helper()
		if off := time.Until(at) - shift; off.Abs() > time.Hour {
			t.Errorf("%s is %s off the API server's clock", what, off)
		}
	}
	s.decree("pre-install", cluster.Waits)
	s.ssc("@-web", ``)
	s.historyIs("@-web", "1:pending-install")
	record := s.get("Secret sh.helm.release.v1.@-web.v1")
	beat, err := time.Parse(time.RFC3339Nano, record.GetAnnotations()["wheelhouse.dev/heartbeat"])
	s.must(err)
	isShifted("the heartbeat", beat)
	seconds, err := strconv.ParseInt(record.GetLabels()["createdAt"], 10, 64)
	s.must(err)
	isShifted("the label createdAt", time.Unix(seconds, 0))

	s.decree("pre-install", cluster.Runs)
	for _, condition := range s.ready("@-web").Status.Conditions {
		isShifted("the condition "+condition.Type, condition.LastTransitionTime.Time)
	}
}

// helmIsUpgrading leaves a release as a Helm CLI would whose clock is off by so much.
func (s *story) helmIsUpgrading(name string, off time.Duration) {
	s.Helper()
	s.namespace("@")
	s.helm("install " + name + " " + s.packed(app))
	s.patch("Secret sh.helm.release.v1."+name+".v1", fmt.Sprintf(`metadata: {labels: {status: pending-upgrade, modifiedAt: "%d"}}`, time.Now().Add(off).Unix()))
}

func TestAHelmCLIWhoseClockIsBehindIsWaitedFor(t *testing.T) {
	s := together(t, app)
	s.helmIsUpgrading("@-db", -time.Hour)
	s.ssc("@-db", ``)
	s.says("SSC @-db", "Install", "ReleasePending", "silent for")
	s.has("Secret sh.helm.release.v1.@-db.v1", "metadata.labels.status", "pending-upgrade")
}

func TestTimesFromTheFutureHoldNoReleaseForLong(t *testing.T) {
	const year = 365 * 24 * time.Hour
	s := alone(t, cluster.Layout{NATSNodes: 1, Flags: append([]string{"--helm-timeout", "2s", "--self-update-cooldown", "1s"}, impatient...)}, app)
	s.ssc(api.SelfName, `mode: manual`)
	defer func() {
		s.delete("SSC " + api.SelfName)
		s.goes("SSC " + api.SelfName)
	}()
	s.ready(api.SelfName)
	s.patch("SSC "+api.SelfName, fmt.Sprintf(`status: {selfUpdateUntil: %q}`, time.Now().Add(year).UTC().Format(metav1.RFC3339Micro)), "status")
	s.must(s.wheelhouse.NATS.Wipe())
	s.must(s.wheelhouse.NATS.Start(t.Context()))

	s.helmIsUpgrading("@-db", year)
	s.running("@-db", `customvalues: {greeting: later}`)
	s.reported("@-db", "Warning Recovered")
}

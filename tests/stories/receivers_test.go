package stories

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

var notifying = cluster.Layout{Flags: []string{"--cluster-name=prod", "--page-url=https://page.example.test", "--alert-refresh=2s"}}

func needsReceivers(t *testing.T) {
	if os.Getenv("WHEELHOUSE_TEST_RECEIVERS") == "" {
		t.Skip("it needs Alertmanager and Gitea; run make receivers")
	}
}

// startAlertmanager runs one by itself on loopback, which passes its alerts on to nobody.
func (s *story) startAlertmanager() (_ *cluster.Process, url string) {
	s.Helper()
	program, err := exec.LookPath("prometheus-alertmanager") // as Debian names it
	if err != nil {
		program, err = exec.LookPath("alertmanager")
	}
	s.must(err)
	dir, address := s.TempDir(), cluster.FreeAddress()
	config := filepath.Join(dir, "config.yaml")
	s.must(os.WriteFile(config, []byte("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n"), 0o600))
	process := plane.NewProcess("alertmanager", program, "--config.file", config, "--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address=")
	s.must(process.Start())
	s.Cleanup(func() {
		if process.Kill(); s.Failed() {
			s.Log(process.Tail(10))
		}
	})
	return process, "http://" + address
}

type activeAlert struct {
	Labels, Annotations map[string]string
	GeneratorURL        string
	EndsAt              time.Time
}

// fires waits until exactly these alerts are active, each as "alertname subject".
func (s *story) fires(url string, want ...string) (alerts []activeAlert) {
	s.Helper()
	s.eventually(func() error {
		response, err := http.Get(url + "/api/v2/alerts")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		alerts = nil
		if err := json.NewDecoder(response.Body).Decode(&alerts); err != nil {
			return err
		}
		var got []string
		for _, a := range alerts {
			got = append(got, a.Labels["alertname"]+" "+a.Labels["ssc"]+a.Labels["notifier"])
		}
		if slices.Sort(got); strings.Join(got, ", ") != s.fill(strings.Join(want, ", ")) {
			return fmt.Errorf("the active alerts are %q, want %q", got, want)
		}
		return nil
	})
	return alerts
}

func TestReceiversAlertmanagerFiresAndResolves(t *testing.T) {
	needsReceivers(t)
	s := alone(t, notifying, app)
	alertmanager, url := s.startAlertmanager()
	s.fires(url)
	s.receiverSecret("@", url, "")
	s.notifier("@", "type: alertmanager, for: 1s")
	s.selected("@-db", ``)
	s.ready("@-db")
	s.decree("v1", cluster.Crashes)
	alert := s.fires(url, "WheelhouseUnhealthy @-db")[0]
	s.must(s.holds(fmt.Sprint(alert), "cluster:prod", "severity:critical", "target_namespace:@", "https://page.example.test/#/releases/@-db"))

	// Alertmanager keeps its alerts in memory, so only a refresh brings this one back.
	alertmanager.Kill()
	s.says("Notifier @", "Ready", "DeliveryFailed", "cannot be reached")
	s.must(alertmanager.Start())
	alert = s.fires(url, "WheelhouseUnhealthy @-db")[0]
	s.must(s.holds(alert.Annotations["description"], "is in a crash loop", "kubectl -n @ logs --previous"))

	s.decree("v1", cluster.Runs)
	if s.fires(url); !time.Now().Before(alert.EndsAt) {
		t.Errorf("the alert ran out at %s, and was not resolved", alert.EndsAt)
	}
	s.cli(0, "notify test @")
	s.fires(url, "WheelhouseTest @")
}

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
	"github.com/wheelhouse-operator/wheelhouse/tests/gitea"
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

func TestReceiversGiteaShowsTheCommitStatus(t *testing.T) {
	needsReceivers(t)
	s := alone(t, notifying, app)
	server, err := gitea.Start(t.Context(), t.TempDir())
	s.must(err)
	t.Cleanup(server.Kill)
	push := func(spec string) string {
		hash, err := server.Commit(t.Context(), "web.yaml", s.fill(configFile("@-web", spec)))
		s.must(err)
		return hash
	}
	// shows waits until a commit has had exactly these statuses, and returns them in full.
	shows := func(hash, want string) (all string) {
		t.Helper()
		s.eventually(func() error {
			var statuses []struct {
				ID                           int
				Status, Context, Description string
				TargetURL                    string `json:"target_url"`
			}
			if err := server.Call(t.Context(), http.MethodGet, "/repos/"+gitea.Repository+"/statuses/"+hash, nil, &statuses); err != nil {
				return err
			}
			states := make([]string, len(statuses))
			for _, status := range statuses {
				states[status.ID-1] = status.Status // Gitea counts each commit's from 1
			}
			if all = fmt.Sprint(statuses); strings.Join(states, " ") != want {
				return fmt.Errorf("the commit has %s, want %s", all, want)
			}
			return nil
		})
		return all
	}

	s.decree("v1", cluster.Waits)
	first := push(``)
	s.keys("login", map[string][]byte{"username": []byte(gitea.User), "password": []byte(server.Token)})
	s.source("@", server.CloneURL(), `{interval: 1s, secretRef: {name: login, namespace: "@"}}`)
	s.patch("Source @", `metadata: {labels: {story: "@"}}`)
	s.receiverSecret("@", server.CloneURL(), "a-token-that-is-wrong")
	s.notifier("@", "type: gitea, for: 3s")
	s.says("Notifier @", "Ready", "DeliveryFailed", "401")
	s.receiverSecret("@", server.CloneURL(), server.Token)
	shows(first, "pending")
	s.decree("v1", cluster.Runs)
	s.must(s.holds(shows(first, "pending success"), "wheelhouse/prod/@", "https://page.example.test/#/sources/@"))

	s.must(s.holds(shows(push(`customValues: {}`), "pending failure"), "web.yaml:", "customvalues"))
	s.decree("v2", cluster.Crashes)
	third := push(`customvalues: {tag: v2}`)
	s.must(s.holds(shows(third, "pending failure"), "@-web is unhealthy"))
	s.decree("v2", cluster.Runs)
	shows(third, "pending failure success")

	s.receiverSecret("@", server.URL, server.Token)
	s.restart()
	s.cli(0, "notify test @")
	s.must(s.holds(shows(third, "pending failure success success"), "wheelhouse/prod/@/test"))
	shows(first, "pending success")
}

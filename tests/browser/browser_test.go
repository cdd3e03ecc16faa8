// Package browser opens the web page in Chromium, on a real control plane.
//
// It starts the servers, and runs a script of services/web/page/tests, which drives the browser.
package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
	"github.com/wheelhouse-operator/wheelhouse/tests/showcase"
	"github.com/wheelhouse-operator/wheelhouse/tests/teampage"
)

// stage is what a script plays on.
type stage struct {
	testing.TB
	plane *cluster.Cluster
	page  *teampage.Page
	// controls are what a script can have done, by POST /NAME with a list of strings.
	controls map[string]func(ctx context.Context, args []string) (string, error)
}

func newStage(t testing.TB) *stage {
	s := &stage{TB: t}
	var err error
	s.plane, err = cluster.Start(context.Background())
	s.must(err)
	t.Cleanup(s.plane.Stop)
	s.page, err = teampage.Start(t.Context(), s.plane, "--web-title", "production", "--web-trace-url", "https://traces.example.test/{id}")
	s.must(err)
	t.Cleanup(s.page.Close)
	var ui *cluster.Process
	s.controls = map[string]func(context.Context, []string) (string, error){
		"kubectl": func(ctx context.Context, args []string) (string, error) { return s.plane.Kubectl(ctx, "", args...) },
		"apply":   func(ctx context.Context, args []string) (string, error) { return "", s.plane.Apply(ctx, args[0]) },
		"status": func(ctx context.Context, args []string) (string, error) {
			return "", s.setStatus(ctx, args[0], args[1])
		},
		"token": func(ctx context.Context, args []string) (string, error) {
			return s.plane.Token(ctx, cluster.Namespace, args[0])
		},
		"expect": func(_ context.Context, args []string) (string, error) {
			s.page.Expect(args[0], args[1:]...)
			return "", nil
		},
		"stop-web":  func(context.Context, []string) (string, error) { return "", s.page.Stop() },
		"start-web": func(ctx context.Context, _ []string) (string, error) { return "", s.page.Start(ctx) },
		"start-ui": func(ctx context.Context, args []string) (url string, err error) {
			ui, url, err = s.plane.StartUI(ctx, args...)
			return url, err
		},
		"stop-ui": func(context.Context, []string) (string, error) { return "", ui.Stop() },
		"restart-api-server": func(ctx context.Context, _ []string) (string, error) {
			return "", s.plane.RestartAPIServer(ctx)
		},
	}
	return s
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) setStatus(ctx context.Context, name, status string) error {
	patch := []byte(`{"status": ` + status + `}`)
	_, err := s.plane.Client.Metadata.Resource(serviceconfig.Resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var args []string
	var out string
	err := json.NewDecoder(r.Body).Decode(&args)
	if err == nil {
		out, err = s.controls[strings.TrimPrefix(r.URL.Path, "/")](r.Context(), args)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprint(w, out)
}

// run takes the arguments of node.
func (s *stage) run(args ...string) {
	root, err := parts.Root()
	s.must(err)
	controls := httptest.NewServer(s)
	defer controls.Close()
	node := exec.CommandContext(s.Context(), "node", args...)
	node.Dir, node.Stdout, node.Stderr = filepath.Join(root, "services/web/page"), os.Stdout, os.Stderr
	node.Env = append(os.Environ(), "CONTROLS_URL="+controls.URL, "PAGE_URL="+s.page.URL+"/")
	if err := node.Run(); err != nil {
		s.Fatalf("%v\nthe log of web:\n%s", err, s.page.Replicas[0].Tail(15))
	}
}

func TestInABrowser(t *testing.T) {
	script := os.Getenv("WHEELHOUSE_BROWSER_SCRIPT")
	if script == "" {
		t.Skip("it needs Node and Chromium; run `make test-browser`")
	}
	s, ctx := newStage(t), t.Context()
	wheelhouse, err := s.plane.StartWheelhouse(ctx, cluster.Layout{})
	s.must(err)
	s.controls["stop-wheelhouse"] = func(context.Context, []string) (string, error) {
		wheelhouse.Kill()
		return "", nil
	}
	stop, err := s.plane.ExposeAPI(ctx, cluster.Namespace, wheelhouse.Replicas[0])
	s.must(err)
	defer stop()
	repo := chartserver.New()
	repo.Start()
	defer repo.Close()
	stop, err = showcase.Build(ctx, s.plane, repo)
	defer stop()
	s.must(err)
	s.run("--test-reporter=spec", "--test-name-pattern="+cmp.Or(os.Getenv("WHEELHOUSE_BROWSER_RUN"), "."), script)
}

// BenchmarkPage writes the statuses itself, so that nothing but the page's own servers takes time.
func BenchmarkPage(b *testing.B) {
	s := newStage(b)
	declared := 0
	s.controls["grow"] = func(ctx context.Context, args []string) (string, error) {
		var to int
		_, err := fmt.Sscan(args[0], &to)
		var writes errgroup.Group
		writes.SetLimit(8)
		for ; declared < to; declared++ {
			i := declared
			writes.Go(func() error { return s.declare(ctx, i) })
		}
		return "", errors.Join(err, writes.Wait())
	}
	s.controls["memory"] = func(context.Context, []string) (string, error) {
		peak, err := s.page.Replicas[0].PeakMemory()
		return fmt.Sprint(peak), err
	}
	s.run("tests/benchmark.mjs")
}

// declare makes a release with 20 objects and 1 KB of values. Four are at the base, the next 26
// build on earlier ones, and each of the rest needs one or two of those 30. One in 50 is failing.
func (s *stage) declare(ctx context.Context, i int) error {
	name := func(i int) string { return fmt.Sprintf("service-%04d", i) }
	var needs, inventory []string
	if i >= 4 {
		needs = append(needs, name((i*7+i/3)%min(i-1, 30)))
	}
	if i >= 4 && i%5 == 0 {
		needs = append(needs, name(i%4))
	}
	for part := range 20 {
		inventory = append(inventory, fmt.Sprintf(`"apps/v1 Deployment team-%d/%s-%d"`, i%40, name(i), part))
	}
	err := s.plane.Apply(ctx, fmt.Sprintf(`---
{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s},
 spec: {chart: chart-%d, namespace: team-%d, reponame: charts, dependency: [%s], customvalues: {text: %s}}}`,
		name(i), i%90, i%40, strings.Join(needs, ","), strings.Repeat("x", 1000)))
	if err != nil {
		return err
	}
	condition := func(kind string, holds bool, reason, message string) string {
		return fmt.Sprintf(`{"type": %q, "status": %q, "reason": %q, "message": %q, "lastTransitionTime": "2026-01-01T00:00:00Z"}`,
			kind, map[bool]string{true: "True", false: "False"}[holds], reason, message)
	}
	ready, healthy := i%50 != 49, condition("Healthy", true, "Healthy", "All objects are healthy")
	if !ready {
		healthy = condition("Healthy", false, "ErrorServiceNotHealthy", fmt.Sprintf(
			"Deployment team-%d/%s-0 has 0 of 1 Pods ready: Pod %[2]s-0-7d9c-x2k is in a crash loop (CrashLoopBackOff) in container app", i%40, name(i)))
	}
	return s.setStatus(ctx, name(i), fmt.Sprintf(`{"ready": %t, "observedGeneration": 1, "appliedGeneration": 1, "appliedMode": "auto", "appliedPatchesDigest": %q,
"appliedRevision": 1, "installedRevision": 1, "healthyRevision": 1, "helmRevision": 1, "judgedHelmRevision": 1, "currentVersion": "1.%d.0",
"inventory": [%s], "conditions": [%s, %s, %s]}`, ready, serviceconfig.PatchesDigest(nil), i%17, strings.Join(inventory, ","),
		condition("Install", true, "Installed", "Installed"), healthy, condition("Ready", ready, "Ready", "See the other conditions")))
}

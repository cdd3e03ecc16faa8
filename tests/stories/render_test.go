package stories

import (
	"fmt"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// fiveOf applies five service configs with the same bad values, and returns their names.
func (s *story) fiveOf(prefix, spec string) (names []string) {
	s.Helper()
	for i := range 5 {
		names = append(names, fmt.Sprint(prefix, "-", i))
		s.ssc(names[i], spec)
	}
	return names
}

// rendering waits until the executor has begun a render of the service config's chart that cannot end, which opens a watch.
func (s *story) rendering(since time.Time, names ...string) {
	s.Helper()
	for _, name := range names {
		s.eventually(func() error {
			if len(plane.Audit.Since(since, func(r cluster.Request) bool {
				return r.UserAgent == "wheelhouse-helm-executor" && r.Verb == "list" && r.Object.Resource == "shturvalserviceconfigs" && r.Object.Name == s.fill(name)
			})) == 0 {
				return fmt.Errorf("%s is not being rendered", s.fill(name))
			}
			return nil
		})
	}
}

func TestARunawayRenderFailsAlone(t *testing.T) {
	// With this timeout, a story that waited for any render would fail.
	s := alone(t, cluster.Layout{Flags: []string{"--render-timeout=1h", "--render-memory=128Mi"}}, chartserver.Runaway)
	s.exposeAPI()
	s.running("@-web", ``)
	executor := s.wheelhouse.Replicas[0]
	pid := executor.PID()

	for kind, says := range map[string][]string{
		"hoard":   {"limit of 128Mi", "--render-memory"},
		"recurse": {"limit of", "--render-memory"},
		"spin":    nil,
	} {
		since := time.Now()
		names := s.fiveOf("@-"+kind, "customvalues: {"+kind+": true}")
		if says == nil {
			s.rendering(since, names...)
		}
		s.running("@-web", "customvalues: {greeting: "+kind+"}")
		for _, name := range names {
			if says != nil {
				s.says("SSC "+name, "Install", "ErrorInstallService", says...)
			}
		}
		for _, name := range names {
			s.ssc(name, ``)
		}
		for _, name := range names {
			s.ready(name)
			s.historyIs(name, "1:deployed")
		}
	}
	s.cli(3, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0\ncustomvalues: {hoard: true}")).shows("--render-memory")

	s.ssc("@-web", `{timeout: 1s, customvalues: {spin: true}}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "limit of 1s", "spec.timeout")
	s.says("SSC @-web", "Sync", "ErrorRenderManifests")

	// A deletion, an edit of a source and SIGTERM each end a render.
	source := `{apiVersion: v1, kind: ConfigMap, metadata: {name: source, namespace: "@"}, data: {values.yaml: "spin: %t"}}`
	s.apply(fmt.Sprintf(source, true))
	since := time.Now()
	s.ssc("@-deleted", `customvalues: {spin: true}`)
	s.ssc("@-edited", `valuesFrom: [{kind: ConfigMap, name: source}]`)
	s.ssc("@-stopped", `customvalues: {spin: true}`)
	s.rendering(since, "@-deleted", "@-edited", "@-stopped")
	s.delete("SSC @-deleted")
	s.goes("SSC @-deleted")
	s.apply(fmt.Sprintf(source, false))
	s.ready("@-edited")
	if executor.PID() != pid || executor.Probe("/readyz") != nil {
		t.Fatal("the executor did not live through it")
	}
	s.must(s.wheelhouse.Stop())
}

// BenchmarkRunawayRenders times an upgrade beside five renders that never end, with the default limits.
func BenchmarkRunawayRenders(b *testing.B) {
	ctx := b.Context()
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	w, err := plane.StartWheelhouse(ctx, cluster.Layout{})
	must(err)
	defer w.Kill()
	repo := chartserver.New()
	repo.Start()
	defer repo.Close()
	repo.Publish(chartserver.Runaway)
	const header = "apiVersion: ops.shturval.tech/v1beta2, kind: %s, metadata: {name: %s}"
	must(plane.Apply(ctx, fmt.Sprintf("{"+header+", spec: {url: %q}}", api.KindRepoConfig, "runaways", repo.URL)))
	apply := func(values string, names ...string) {
		for _, name := range names {
			must(plane.Apply(ctx, fmt.Sprintf("{"+header+", spec: {chart: app, reponame: runaways, namespace: runaways, customvalues: {%s}}}", api.KindServiceConfig, name, values)))
		}
	}
	timed := func(values string, names ...string) float64 {
		began := time.Now()
		apply(values, names...)
		for _, name := range names {
			must(cluster.Eventually(ctx, patience, func() error {
				_, err := plane.Done(ctx, name)
				return err
			}))
		}
		return time.Since(began).Seconds()
	}
	bad := []string{"bad-0", "bad-1", "bad-2", "bad-3", "bad-4"}
	timed("", "good")
	for _, kind := range []string{"hoard", "spin", "recurse"} {
		apply(kind+": true", bad...)
		var worst float64
		for i, began := 0, time.Now(); time.Since(began) < 8*time.Second; i++ {
			worst = max(worst, timed(fmt.Sprint("greeting: ", kind, i), "good"))
		}
		b.ReportMetric(worst, kind+"-worst-upgrade-s")
		b.ReportMetric(timed("greeting: "+kind, bad...), kind+"-recovery-s")
	}
}

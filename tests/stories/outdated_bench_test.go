package stories

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// Each release has a chart of its own, with five objects. It has a newer patch, minor and major version,
// and the last has dropped a value that is set. The first run of --plan also downloads the 300 newer charts.
func BenchmarkOutdated(b *testing.B) {
	const releases = 100
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx, repo := b.Context(), chartserver.New()
	repo.Start()
	defer repo.Close()
	w, err := plane.StartWheelhouse(ctx, cluster.Layout{Flags: []string{"--take-over-quiet=0"}})
	must(err)
	defer w.Kill()
	manifests := []string{fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: due}, spec: {url: %q}}`, repo.URL)}
	for i := range releases {
		chart := app.With("1.0.0", files{"values.yaml": app.Files["values.yaml"] + "legacy: 1\n"})
		chart.Name = fmt.Sprint("due-", i)
		repo.Publish(chart, chart.With("1.0.1", nil), chart.With("1.1.0", nil), chart.With("2.0.0", files{"values.yaml": strings.Replace(app.Files["values.yaml"], "v1", "v2", 1)}))
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s},
  spec: {chart: %[1]s, version: 1.0.0, namespace: %[1]s, reponame: due, customvalues: {legacy: 2}}}`, chart.Name))
	}
	must(plane.Apply(ctx, strings.Join(manifests, "\n---\n")))
	for i := range releases {
		must(cluster.Eventually(ctx, patience, func() error {
			_, err := plane.Done(ctx, fmt.Sprint("due-", i))
			return err
		}))
	}
	stop, err := plane.ExposeAPI(ctx, "due-system", w.Serving("helm-executor")[0])
	must(err)
	defer stop()

	for _, c := range []struct{ name, flags, each string }{
		{"list", "", " 2.0.0"}, {"plan", "--plan", "no longer has the value legacy"}, {"kube-version", "--kube-version 1.38", " ok"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				cmd, _ := plane.Command(ctx, strings.Fields("outdated --system-namespace due-system "+c.flags)...)
				if out, err := cmd.Output(); err != nil || bytes.Count(out, []byte(c.each)) != releases {
					b.Fatalf("%v: %.1000s", err, out)
				}
			}
		})
	}
}

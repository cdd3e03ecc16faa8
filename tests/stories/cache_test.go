package stories

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseCacheDamaged(t *testing.T) {
	s := alone(t, cluster.Layout{}, app)
	s.running("@-web", ``)
	folder := filepath.Join(s.wheelhouse.Replicas[0].Dir, "charts")
	overwrite := func(content []byte) {
		archives, _ := filepath.Glob(filepath.Join(folder, "*.tgz"))
		if len(archives) != 1 {
			t.Fatalf("the cache holds %q, want one archive", archives)
		}
		s.must(os.WriteFile(archives[0], content, 0o600))
	}
	upgrades := func(greeting string) {
		t.Helper()
		before := s.repo.Requests(".tgz")
		s.running("@-web", `customvalues: {greeting: `+greeting+`}`)
		s.has("ConfigMap @-web", "data.greeting", greeting)
		if got := s.repo.Requests(".tgz") - before; got != 1 {
			t.Errorf("%s: the chart was downloaded %d times, want once", greeting, got)
		}
	}

	overwrite(nil)
	upgrades("empty")
	overwrite(app.Archive()[:100])
	s.restart()
	upgrades("truncated")
	overwrite(app.With("1.0.0", files{"templates/planted.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: planted}}`}).Archive())
	upgrades("altered")
	s.lacks("ConfigMap planted")
	s.must(os.RemoveAll(folder))
	upgrades("removed")

	s.must(os.RemoveAll(folder))
	s.must(os.WriteFile(folder, nil, 0o600))
	s.ssc("@-web", `customvalues: {greeting: unwritable}`)
	s.eventually(func() error {
		return s.holds(s.field("SSC @-web", "status.conditions"), "the chart cache", "set --repo-cache to a writable folder")
	})
	s.must(os.Remove(folder))
	s.gets("ConfigMap @-web", "data.greeting", "unwritable")
}

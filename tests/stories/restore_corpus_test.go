package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// TestRestoreCorpus installs every chart in a folder, backs them up, and restores them into a new control plane.
func TestRestoreCorpus(t *testing.T) {
	folder := os.Getenv("WHEELHOUSE_RESTORE_CHARTS")
	if folder == "" {
		t.Skip("it needs a folder of charts: make restore-corpus CHARTS=DIR")
	}
	found, err := readCorpus(folder, t.TempDir())
	if err != nil || len(found) == 0 {
		t.Fatalf("no chart in %s: %v", folder, err)
	}
	stop := newPlane(t)
	s := withNamespace(alone(t, cluster.Layout{}))
	var charts []*corpusChart
	for _, versions := range found {
		c := &corpusChart{story: s, packedChart: versions[len(versions)-1]}
		c.packedChart.publish(s)
		charts = append(charts, c)
	}
	s.repoConfig("@", "url: "+s.repo.URL)
	s.define("@-def", "secretdef", "db: {deletionPolicy: Delete, entries: [{key: password, generator: alphanumeric}]}")
	password := s.secretValue("db", "password")

	// Each has the generated password among its values, and every third depends on the one before it.
	name := func(i int) string { return fmt.Sprintf("@-%d", i) }
	for i, c := range charts {
		spec := fmt.Sprintf("chart: %s\nversion: %q\nnamespace: %q\nonFailure: rollback\ntimeout: 20s\n", c.name, c.version, name(i)) +
			"valuesFrom: [{kind: Secret, namespace: '@', name: db, key: password, targetPath: global.corpusPassword}]\n"
		if i%3 == 2 {
			spec += fmt.Sprintf("dependency: [%q]\n", name(i-1))
		}
		s.ssc(name(i), spec)
	}
	// A patch upgrades each, so that each has an earlier revision to be rolled back to.
	for i, c := range charts {
		s.ready(name(i))
		s.ssp(name(i), name(i), "customvalues: {"+c.harmlessKey+": {corpus: patched}}")
	}
	before := make([]map[string]string, len(charts))
	for i := range charts {
		s.historyIs(name(i)+"/"+name(i), "1:superseded 2:deployed")
		s.ready(name(i))
		before[i] = s.stateOf(name(i), charts[i].crds())
		s.must(s.holds(before[i]["values"], password, "patched"))
	}

	file := filepath.Join(t.TempDir(), "backup.yaml")
	t.Log(s.cli(0, "backup -f "+file).notes)
	stop()
	newPlane(t)
	s.startWheelhouse()
	s.cli(0, "restore -f "+file)

	for i, c := range charts {
		t.Run(c.name, func(t *testing.T) {
			s := &story{T: t, id: s.id, wheelhouse: s.wheelhouse}
			s.ready(name(i))
			s.settled(name(i))
			s.ready(name(i))
			after := s.stateOf(name(i), c.crds())
			for what, want := range before[i] {
				if after[what] != want {
					t.Errorf("%s is %.200q, and was %.200q", what, after[what], want)
				}
			}
			t.Logf("%s: %d facts compared, %d CRDs among them", after["version"], len(before[i]), len(c.crds()))
		})
	}
	s.secretHolds("db", "password", password)
	s.cli(0, "restore -f "+file).shows("Created 0, overwritten 0")
}

// crds are those that the chart brings.
func (c *corpusChart) crds() (refs []kube.Ref) {
	if c.rendered == "" {
		c.rendered = c.template(c.packedChart)
	}
	objects, err := kube.Decode(c.rendered)
	c.must(err)
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() == kube.CRDKind {
			refs = append(refs, kube.RefOf(obj))
		}
	}
	return refs
}

// stateOf is what a restore must bring back of a release that is named like its namespace.
func (s *story) stateOf(name string, crds []kube.Ref) map[string]string {
	s.Helper()
	ssc := s.ready(name)
	state := map[string]string{
		"version": ssc.Status.CurrentVersion, "history": s.history(name + "/" + name), "patches": strings.Join(ssc.Status.AppliedPatches, " "),
		"values": s.helm("get values " + name + " -n " + name), "manifest": digest.Of(s.helm("get manifest " + name + " -n " + name)),
	}
	for _, ref := range append(kube.ParseInventory(ssc.Status.Inventory), crds...) {
		obj, err := plane.Client.Read(s.Context(), ref)
		s.must(err)
		switch {
		case obj == nil:
			state[ref.String()] = "missing"
		case ref.Kind == "Secret" && obj.Object["type"] != "kubernetes.io/service-account-token":
			state[ref.String()] = digest.Of(fmt.Sprint(obj.Object["data"]))
		default:
			state[ref.String()] = "present"
		}
	}
	return state
}

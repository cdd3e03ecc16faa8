package stories

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// TestOutdatedCorpus installs the oldest version of each chart in a folder, with a copy of its values.yaml as
// many teams keep one. It then makes each upgrade that `outdated --plan` lists, and compares the two.
func TestOutdatedCorpus(t *testing.T) {
	folder := os.Getenv("WHEELHOUSE_OUTDATED_CHARTS")
	if folder == "" {
		t.Skip("it needs a folder of charts: make outdated-corpus CHARTS=DIR")
	}
	charts, err := readCorpus(folder, t.TempDir())
	if charts = slices.DeleteFunc(charts, func(versions []packedChart) bool { return len(versions) < 2 }); err != nil || len(charts) == 0 {
		t.Fatalf("no chart with two versions in %s: %v", folder, err)
	}
	var cluster sync.RWMutex
	for _, versions := range charts {
		t.Run(versions[0].title, func(t *testing.T) {
			c := &corpusChart{story: together(t), packedChart: versions[0], helmVersion: api.Helm3}
			lock := cluster.RLocker()
			if c.rendered = c.template(versions[len(versions)-1]); changesTheCluster.MatchString(c.rendered) {
				lock = &cluster
			}
			lock.Lock()
			defer lock.Unlock()
			for _, chart := range versions {
				chart.publish(c.story)
			}
			c.repoConfig("@", "url: "+c.repo.URL)
			c.exposeAPI()
			for i := 0; c.upgradeAsListed(i); i++ {
			}
		})
	}
}

// upgradeAsListed makes one of the listed upgrades from a fresh install, and reports whether more are listed.
func (c *corpusChart) upgradeAsListed(position int) (more bool) {
	loaded, err := loader.Load(c.path)
	c.must(err)
	manifest := func(version string) string {
		// In a story's manifest, an @ would stand for its id.
		given := strings.ReplaceAll(string(values.Canonical(loaded.Values)), "@", `\u0040`)
		return sscFile("@", fmt.Sprintf("chart: %s\nversion: %q\ndataLoss: allow\ncustomvalues: %s\n", c.name, version, given)+noAPIServer)
	}
	c.apply(manifest(c.version))
	c.eventually(func() error {
		_, err := plane.Done(c.Context(), c.id)
		if err != nil && position == 0 && strings.Contains(err.Error(), api.ReasonErrorInstallService) {
			c.Skipf("its oldest version cannot be installed: %v", err)
		}
		return err
	})
	said := c.cli(0, "outdated --plan -o json @"+viaAPI).upgrades()
	listed := slices.DeleteFunc([]*apiv1.Upgrade{said.Patch, said.Minor, said.Major}, func(u *apiv1.Upgrade) bool { return u == nil })
	if said.Error != "" || len(listed) == 0 {
		c.Fatalf("outdated says %v", said)
	}
	u, outcome := listed[position], ""
	if u.Plan.Refusal != "" {
		c.apply(manifest(u.Version))
		message := c.says("SSC @", "Install", "ErrorUpdateService")
		if start := u.Plan.Refusal[:min(len(u.Plan.Refusal), 60)]; !strings.Contains(message, start) {
			c.Fatalf("outdated said %q, and the upgrade says %q", u.Plan.Refusal, message)
		}
		c.has("SSC @", "status.currentVersion", c.version)
		outcome = fmt.Sprintf("refused as said (%.150s)", u.Plan.Refusal)
	} else {
		c.comesTrue("@", manifest(u.Version), u.Plan)
		restarts := slices.DeleteFunc(slices.Clone(u.Plan.Objects), func(o *apiv1.ObjectChange) bool { return !o.Restarts })
		outcome = fmt.Sprintf("%d objects written and %d restarted as said", len(u.Plan.Objects), len(restarts))
		c.dropsChangeNothing(loaded.Values, u, manifest)
	}
	fmt.Printf("%s %s to %s: %s; dropped values: %d %.150s\n", c.title, c.version, u.Version, outcome, len(u.DroppedValues), strings.Join(u.DroppedValues, " "))
	c.delete("SSC @")
	c.goes("SSC @")
	c.removeCRDs()
	return position+1 < len(listed)
}

// dropsChangeNothing checks that the new chart does not read the values that are said to be dropped: with other ones, it gives the same objects.
func (c *corpusChart) dropsChangeNothing(given chartutil.Values, u *apiv1.Upgrade, manifest func(version string) string) {
	if len(u.DroppedValues) == 0 {
		return
	}
	changed := func() (objects []string) {
		out := c.cli(2, "plan -o json -f -"+viaAPI, manifest(u.Version))
		for _, o := range out.plan().Objects {
			objects = append(objects, o.Object)
		}
		return objects
	}
	given["corpusControl"] = true // what changes with this alone is random
	random := changed()
	for _, path := range u.DroppedValues {
		c.must(values.Set(given, path, "changed"))
	}
	if got := changed(); !slices.Equal(got, random) {
		c.Fatalf("the values %q are said to be dropped, and they change %q", u.DroppedValues, got)
	}
}

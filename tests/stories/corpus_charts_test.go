package stories

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// packedChart is one version of a public chart.
type packedChart struct {
	// title is the chart's folder and name, which tell two charts of one name apart.
	title               string
	path, name, version string
	// harmlessKey names a map of the chart's values that takes any entry.
	harmlessKey string
}

// readCorpus returns each chart under a folder with its versions, oldest first.
// Versions of one chart lie side by side. Chart folders are packed into scratch.
func readCorpus(folder, scratch string) (charts [][]packedChart, _ error) {
	paths, err := chartserver.Find(folder)
	if err != nil {
		return nil, err
	}
	byTitle := map[string][]packedChart{}
	for i, path := range paths {
		loaded, err := loader.Load(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		parent, _ := filepath.Rel(folder, filepath.Dir(path))
		c := packedChart{title: filepath.Join(parent, loaded.Name()), path: path, name: loaded.Name(), version: loaded.Metadata.Version, harmlessKey: "global"}
		for _, key := range []string{"commonLabels", "podLabels", "podAnnotations"} {
			if _, ok := loaded.Values[key].(map[string]any); ok {
				c.harmlessKey = key
			}
		}
		if !strings.HasSuffix(path, ".tgz") {
			if c.path, err = chartutil.Save(loaded, filepath.Join(scratch, fmt.Sprint(i))); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		byTitle[c.title] = append(byTitle[c.title], c)
	}
	for _, title := range slices.Sorted(maps.Keys(byTitle)) {
		// The loader has refused a version that is none.
		slices.SortFunc(byTitle[title], func(a, b packedChart) int { return semver.MustParse(a.version).Compare(semver.MustParse(b.version)) })
		charts = append(charts, byTitle[title])
	}
	return charts, nil
}

func (c packedChart) publish(s *story) {
	archive, err := os.ReadFile(c.path)
	s.must(err)
	s.repo.PublishArchive(c.name, c.version, archive)
}

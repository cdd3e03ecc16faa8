package okdp

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var corpus = flag.String("charts", "", "a folder that holds public charts, at any depth")

const instanceLabel = "app.kubernetes.io/instance"

func TestAwkwardTemplatesRenderAsWithHelm(t *testing.T) {
	want := objects(t, mustTemplate(t, "testdata/awkward", "--skip-tests"))
	if d := differenceFromHelm(t, "testdata/awkward", "", want); d != "" {
		t.Error(d)
	}
}

// TestPublicCharts renders each chart with its defaults and with each of its
// own test values, plainly and vendored.
func TestPublicCharts(t *testing.T) {
	for _, chart := range publicCharts(t) {
		t.Run(filepath.Base(chart), func(t *testing.T) {
			t.Parallel()
			if subcharts, _ := filepath.Glob(filepath.Join(chart, "charts/*")); len(subcharts) > 0 {
				t.Skip("it bundles a subchart, which must be dropped or vendored separately")
			}
			compared := 0
			for _, values := range valuesFiles(chart) {
				args := []string{"--skip-tests"}
				if values != "" {
					args = append(args, "-f", values)
				}
				plain, err := template(t, chart, args...)
				if err != nil {
					t.Logf("Helm itself fails with values %q: %.200v", values, strings.ReplaceAll(err.Error(), "\n", " "))
					continue
				}
				want := objects(t, plain)
				d := differenceFromHelm(t, chart, values, want)
				if d != "" && difference(t, objects(t, mustTemplate(t, chart, args...)), want) != "" {
					t.Logf("Helm itself gives another result each time with values %q", values)
					continue
				}
				compared++
				if d != "" {
					t.Errorf("values %q: %s", values, d)
				}
			}
			if compared == 0 {
				t.Skip("Helm gives no repeatable render to compare with")
			}
			t.Logf("compared %d renders", compared)
		})
	}
}

func publicCharts(t testing.TB) []string {
	if *corpus == "" {
		t.Skip("this needs public charts: make test-okdp-charts CHARTS=FOLDER")
	}
	var charts []string
	check(t, filepath.WalkDir(*corpus, func(path string, entry fs.DirEntry, err error) error {
		if _, missing := os.Stat(filepath.Join(path, "Chart.yaml")); missing == nil {
			charts = append(charts, path)
			return fs.SkipDir
		}
		return err
	}))
	if len(charts) == 0 {
		t.Fatalf("%s holds no chart", *corpus)
	}
	return charts
}

// valuesFiles lists no file, then the chart's own for tests, in either layout.
func valuesFiles(chart string) []string {
	ci, _ := filepath.Glob(filepath.Join(chart, "ci/*.yaml"))
	tests, _ := filepath.Glob(filepath.Join(chart, "../../tests", filepath.Base(chart), "*values*.yaml"))
	return slices.Concat([]string{""}, ci, tests)
}

// wrap makes a chart that only renders the upstream one.
func wrap(t testing.TB, upstream, values string) string {
	t.Helper()
	content := files{}
	options := ""
	if values != "" {
		data, err := os.ReadFile(values)
		check(t, err)
		content["fixed.yaml"], options = string(data)+"\n", `"valuesFile" "fixed.yaml"`
	}
	content["templates/all.yaml"] = fmt.Sprintf(`{{ include "okdp.vendor.render" (dict "ctx" $ "chart" "up" %s) }}`, options)
	dir := newChart(t, content)
	copyDir(t, upstream, filepath.Join(dir, "vendor/up"))
	return dir
}

// differenceFromHelm compares a vendored render with want, Helm's own, allowing
// for the instance label and the values ConfigMap alone.
func differenceFromHelm(t *testing.T, upstream, values string, want map[string]object) string {
	t.Helper()
	out, err := template(t, wrap(t, upstream, values), "--skip-tests")
	if err != nil {
		return err.Error()
	}
	got := objects(t, out)
	const record = "ConfigMap/" + release + "-up-values"
	if got[record] == nil {
		return "there is no " + record
	}
	delete(got, record)
	if d := difference(t, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))); d != "" {
		return "the objects differ " + d
	}
	for _, id := range slices.Sorted(maps.Keys(want)) {
		if d := difference(t, got[id], labelled(t, want[id])); d != "" {
			return id + " differs " + d
		}
	}
	return ""
}

// labelled returns a copy with the instance label wherever it is due.
func labelled(t *testing.T, original object) object {
	data, err := yaml.Marshal(original)
	check(t, err)
	var o object
	check(t, yaml.Unmarshal(data, &o))
	holders := []any{o}
	switch o["kind"] {
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
		holders = append(holders, at(o, "spec", "template"))
	case "CronJob":
		holders = append(holders, at(o, "spec", "jobTemplate", "spec", "template"))
	}
	for _, holder := range holders {
		labels := holder.(object)
		for _, key := range []string{"metadata", "labels"} {
			if labels[key] == nil {
				labels[key] = object{}
			}
			labels = labels[key].(object)
		}
		if _, set := labels[instanceLabel]; !set {
			labels[instanceLabel] = release
		}
	}
	return o
}

package gitcharts

import (
	"slices"
	"testing"
)

func TestNamedRepositoriesIncludeThoseOfLocksAndSubcharts(t *testing.T) {
	archive, err := files{
		"Chart.yaml": []byte(`{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [
  {name: app, version: 1.x, repository: "alias:team"}, {name: common, version: 1.x, repository: "file://../common"}]}`),
		"Chart.lock": []byte(`dependencies: [{name: app, version: 1.0.0, repository: "https://charts.example.com/"}]`),
		"charts/common/Chart.yaml": []byte(`{apiVersion: v2, name: common, version: 1.0.0, dependencies: [
  {name: base, version: 1.x, repository: "oci://registry.example.com/charts"}]}`),
	}.archive()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"@team", "https://charts.example.com", "oci://registry.example.com/charts"}
	if got, err := NamedRepositories(archive); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

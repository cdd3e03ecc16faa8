package lint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

const (
	repo = "{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: charts}, spec: {url: 'https://charts.example.test'}}\n"
	shop = `apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: shop}
spec:
  chart: shop
  namespace: shop
  reponame: charts
`
)

func check(t *testing.T, text string) string {
	t.Helper()
	objects, err := manifestfile.Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(Check(objects, ssmdef.DefaultKinds, false))
}

func TestFindings(t *testing.T) {
	for text, want := range map[string]string{
		shop:                                  "[]",
		shop + "  customValues: {}\n":         `f:8: error: ShturvalServiceConfig shop: spec.customValues: unknown field; did you mean "customvalues"?`,
		shop + "  dependencies: []\n":         `did you mean "dependency"?`,
		shop + "version: x\n":                 "f:8: error: ShturvalServiceConfig shop: version: unknown field; ",
		shop + "  version: 1.10\n":            "spec.version: must be a string; put it in quotes",
		shop + "  tests: true\n":              "spec.tests: must be one of ",
		shop + "  minVersionAge: 7\n":         "such as 90m, 48h or 7d",
		shop + "  helmVersion: 5\n":           "spec.helmVersion: must be one of 3, 4",
		shop + "  helmVersion: 4\n":           "[]",
		shop + "  mode: off-ish\n":            "must be one of auto, manual, absent",
		shop + "  extraargs:\n    force: x\n": `f:9: error: ShturvalServiceConfig shop: spec.extraargs["force"]`,
		shop + "  dependency:\n  - shop\n":    "f:9: error: ShturvalServiceConfig shop: spec.dependency[0]: the dependencies form a cycle: shop -> shop",
		shop + "  dependency: [shpo]\n":       `warning: ShturvalServiceConfig shop: spec.dependency[0]: these files have no service config "shpo"; did you mean "shop"?`,
		shop + "  valuesFrom: [{name: a}]\n":  "f:8: error: ShturvalServiceConfig shop: spec.valuesFrom[0].kind: is required",
		shop + "---\n" + shop:                 "f:11: error: ShturvalServiceConfig shop: metadata.name: is also defined at f:1",

		strings.Replace(shop, "v1beta2", "v1", 1):   "f:1: error: ShturvalServiceConfig shop: apiVersion: is not served",
		strings.Replace(shop, "Config", "Confg", 1): `did you mean "ShturvalServiceConfig"?`,
	} {
		if got := check(t, text+"---\n"+repo); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
}

func TestRequestsInAFile(t *testing.T) {
	const at = "ShturvalServiceConfig shop: metadata.annotations.wheelhouse.dev/"
	for annotation, want := range map[string]string{
		"suspend: ''":       "[f:3: warning: " + at + "suspend: comes back with each apply",
		"abort: now":        "[f:3: warning: " + at + "abort: comes back with each apply",
		"rollback: 3@today": "[f:3: warning: " + at + "rollback: comes back with each apply",
		"rollback: last":    "[f:3: error: " + at + `rollback: "last" names no revision`,
		"approve: abc":      "[]",
	} {
		text := strings.Replace(shop, "{name: shop}", "{name: shop, annotations: {wheelhouse.dev/"+annotation+"}}", 1)
		if got := check(t, text+"---\n"+repo); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", annotation, got, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n"
	for data, want := range map[string]string{
		"  other: x\n  secretdef: '{}'\n":                           "[]",
		"  secretdef: |\n    # a\n    Not_A_Name: {}\n":             "[f:7: error: ConfigMap c: data.secretdef: Not_A_Name",
		"  stekdef: \"# a\\nNot_A_Name: {}\"\n":                     "[f:5: error: ConfigMap c: data.stekdef: stekdef: line 2",
		"  ssmdef: |\n    ---\n    apiVersion: v1\n    kind: Pod\n": "[f:7: error: ConfigMap c: data.ssmdef: Pod: the kind Pod is not",
	} {
		if got := check(t, head+data); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngives %s, want %s", data, got, want)
		}
	}
}

func TestTheWayAFileIsSavedMovesOnlyTheLine(t *testing.T) {
	plain := shop + "  iscritcal: true\n"
	for text, line := range map[string]int{
		plain: 8,
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"):                                        8,
		"# a\n---\n\n---\n" + plain + "---\n":                                                     12,
		"apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(plain, "\n", "\n  ") + "\n": 11,
		"status: &a\n  iscritcal: true\n" + shop + "  <<: *a\n":                                   2,
	} {
		want := fmt.Sprintf(`[f:%d: error: ShturvalServiceConfig shop: spec.iscritcal: unknown field; did you mean "iscritical"?]`, line)
		if got := check(t, text+"---\n"+repo); got != want {
			t.Errorf("%q\ngives %s, want %s", text, got, want)
		}
	}
}

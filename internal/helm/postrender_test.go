package helm

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

var mirror = []api.KustomizeImage{{Name: "app", NewName: "mirror/app"}}

func pod(metadata string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: " + metadata + "\nspec: {containers: [{name: c, image: app}]}\n"
}

// postRendered gives the objects of the manifest and of the hooks, each as a line of JSON.
func postRendered(t *testing.T, version api.HelmVersion, changes api.PostRender, template string) (manifest, hooks string, r *Release) {
	t.Helper()
	in := requestFor(t, version, "", "templates/a.yaml", template)
	in.PostRender = &changes
	result, err := Render(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	asJSON := func(text string) (lines string) {
		objects, err := kube.Decode(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, obj := range objects {
			data, _ := json.Marshal(obj.Object)
			lines += string(data) + "\n"
		}
		return lines
	}
	for _, h := range result.Release.AllHooks() {
		hooks += asJSON(h.Manifest())
	}
	return asJSON(result.Release.Manifest()), hooks, result.Release
}

func TestPostRenderingChangesOnlyWhatItNames(t *testing.T) {
	const odd = `
apiVersion: v1
kind: Pod
metadata:
  name: odd
  labels: {a: first, a: last}
  annotations: {text: "no"}
spec:
  hostNetwork: no
  priority: 0644
  nothing:
  base: &base {date: 2020-01-02, time: "12:30", on: off, large: 9007199254740991, tiny: 1e-3, "1e3": "1e3"}
  merged: {<<: *base, script: "\n  two\nlines \n\n"}
  containers:
  - name: c
    image: app
    env: [{name: A, value: "1"}, {name: B, value: }]
    ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]
---
# a comment alone
---
apiVersion: v1
kind: List
items: [{apiVersion: v1, kind: Pod, metadata: {name: listed}, spec: {containers: [{name: c, image: app}]}}]
---
apiVersion: v1
kind: ConfigMap # untouched
metadata: {name: twice, annotations: {empty: }}
data: {empty: }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: twice, annotations: {}}}
`
	for _, version := range bothVersions {
		plain, _, _ := postRendered(t, version, api.PostRender{}, odd)
		for name, changes := range map[string]api.PostRender{
			"images": {Images: mirror},
			"a JSON patch": {Patches: []api.KustomizePatch{{
				Target: &api.Selector{Kind: "Pod"}, Patch: "[{op: replace, path: /spec/containers/0/image, value: mirror/app}]",
			}}},
			"a strategic merge": {Patches: []api.KustomizePatch{{
				Target: &api.Selector{Kind: "Pod"}, Patch: "{apiVersion: v1, kind: Pod, metadata: {name: any}, spec: {containers: [{name: c, image: mirror/app}]}}",
			}}},
		} {
			got, _, r := postRendered(t, version, changes, odd)
			if want := strings.ReplaceAll(plain, `"image":"app"`, `"image":"mirror/app"`); got != want || !strings.Contains(r.Manifest(), "# untouched") {
				t.Errorf("Helm %d, %s: got\n%swant\n%s", version, name, got, want)
			}
		}
	}
}

func TestPostRenderingOfHooks(t *testing.T) {
	const asHook = "annotations: {helm.sh/hook: pre-install}"
	template := pod("{name: twin}") + "---\n" + pod("{name: twin, "+asHook+"}") + "---\n" + pod("{generateName: x-, "+asHook+"}") + "---\n" + pod("{name: lone}")
	lone := []api.KustomizePatch{{Patch: "{apiVersion: v1, kind: Pod, metadata: {name: lone, labels: {patched: x}}}"}}
	for _, tt := range []struct {
		version  api.HelmVersion
		policy   api.HookPolicy
		mirrored int
	}{{api.Helm3, "", 0}, {api.Helm3, api.HooksInclude, 2}, {api.Helm4, "", 2}, {api.Helm4, api.HooksSkip, 0}} {
		manifest, hooks, _ := postRendered(t, tt.version, api.PostRender{Images: mirror, Patches: lone, Hooks: tt.policy}, template)
		if strings.Count(manifest, "mirror/app") != 2 || strings.Count(manifest, "patched") != 1 || strings.Contains(manifest, "helm.sh/hook") ||
			strings.Count(hooks, "mirror/app") != tt.mirrored || strings.Count(hooks, "\n") != 2 || strings.Contains(hooks, "generated") {
			t.Errorf("Helm %d, hooks %q: got\n%sand the hooks\n%s", tt.version, tt.policy, manifest, hooks)
		}
	}

	manifest, hooks, _ := postRendered(t, api.Helm4, api.PostRender{Patches: []api.KustomizePatch{
		{Target: &api.Selector{Name: "lone"}, Patch: "[{op: add, path: /metadata/annotations, value: {helm.sh/hook: post-install}}]"},
		{Patch: "{$patch: delete, apiVersion: v1, kind: Pod, metadata: {name: twin}}"},
	}}, template)
	if manifest != "" || !strings.Contains(hooks, `"lone"`) || strings.Contains(hooks, "twin") {
		t.Errorf("a patch must make a hook, and delete both twins; got\n%sand the hooks\n%s", manifest, hooks)
	}
}

func TestAPatchGivesAFieldItsOwnType(t *testing.T) {
	got, _, _ := postRendered(t, api.Helm3, api.PostRender{Patches: []api.KustomizePatch{{
		Patch: "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\nspec:\n  text: \"no\"\n  flag: true\n  script: |\n    two\n    lines\n  ports:\n  - port: 80\n    targetPort: 8080\n",
	}}}, "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {text: 1, flag: unset, script: one, ports: [{port: 80, targetPort: http}]}}")
	if want := `{"flag":true,"ports":[{"port":80,"targetPort":8080}],"script":"two\nlines\n","text":"no"}`; !strings.Contains(got, want) {
		t.Errorf("got %swant %s", got, want)
	}
}

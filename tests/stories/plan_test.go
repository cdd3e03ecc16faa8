package stories

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// viaAPI is for a command that needs the executor, after exposeAPI.
const viaAPI = " --system-namespace @-system"

func (s *story) exposeAPI() {
	s.Helper()
	stop, err := plane.ExposeAPI(s.Context(), s.id+"-system", s.wheelhouse.Serving("helm-executor")[0])
	s.must(err)
	s.Cleanup(stop)
}

func sscFile(name, spec string) string {
	return fmt.Sprintf("apiVersion: ops.shturval.tech/v1beta2\nkind: %s\nmetadata: {name: %q}\nspec:\n  namespace: \"@\"\n  reponame: \"@\"\n  %s\n",
		api.KindServiceConfig, name, strings.ReplaceAll(spec, "\n", "\n  "))
}

func (a answer) plan() *apiv1.PlanResponse {
	a.Helper()
	var list struct{ Items []json.RawMessage }
	a.must(json.Unmarshal([]byte(a.out), &list))
	plan := &apiv1.PlanResponse{}
	a.must(protojson.Unmarshal(list.Items[0], plan))
	return plan
}

// content is what a release's objects hold, without what their controllers keep changing.
func (s *story) content(refs []kube.Ref) (objects, templates map[string]string) {
	objects, templates = map[string]string{}, map[string]string{}
	for _, ref := range refs {
		obj, err := plane.Client.Read(s.Context(), ref)
		s.must(err)
		if obj == nil || obj.GetDeletionTimestamp() != nil {
			continue
		}
		annotations := obj.GetAnnotations()
		delete(annotations, "deployment.kubernetes.io/revision")
		delete(annotations, "deprecated.daemonset.template.generation")
		obj.Object["metadata"], obj.Object["status"] = []any{obj.GetLabels(), annotations}, nil
		objects[ref.String()] = fmt.Sprint(obj.Object)
		if spec, _ := obj.Object["spec"].(map[string]any); ref.Group == "apps" {
			templates[ref.String()] = fmt.Sprint(spec["template"])
		}
	}
	return objects, templates
}

// upgradesAsPlanned plans a manifest, applies it, and compares the plan with what became of the objects.
func (s *story) upgradesAsPlanned(name, manifest string) *apiv1.PlanResponse {
	s.Helper()
	s.ready(name)
	return s.comesTrue(name, manifest, s.cli(2, "plan -o json -f -"+viaAPI, manifest).plan())
}

// comesTrue applies a manifest, and compares its plan with what became of the objects.
func (s *story) comesTrue(name, manifest string, plan *apiv1.PlanResponse) *apiv1.PlanResponse {
	s.Helper()
	refs := kube.ParseInventory(s.ready(name).Status.Inventory)
	before, templatesBefore := s.content(refs)
	s.apply(manifest)
	after, templatesAfter := s.content(append(refs, kube.ParseInventory(s.ready(name).Status.Inventory)...))

	predicted, happened := map[string]string{}, map[string]string{}
	for _, o := range plan.Objects {
		predicted[o.Object] = fmt.Sprint(o.Operation, " restarts=", o.Restarts)
	}
	for _, object := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		switch {
		case before[object] == "":
			happened[object] = "OPERATION_CREATE restarts=false"
		case after[object] == "":
			happened[object] = "OPERATION_DELETE restarts=false"
		case before[object] != after[object]:
			happened[object] = fmt.Sprint("OPERATION_CHANGE restarts=", templatesBefore[object] != templatesAfter[object])
		}
	}
	if !maps.Equal(predicted, happened) {
		s.Fatalf("the plan said\n%v\nand the upgrade did\n%v", predicted, happened)
	}
	return plan
}

func TestAPlanWritesNothingAndComesTrue(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/kept.yaml": claim("kept", "helm.sh/resource-policy: keep")}), app.With("2.0.0", files{
		"templates/service.yaml": "", "templates/new.yaml": configMap("new", "a: b"), "templates/hook.yaml": hook("pre-upgrade"),
	}))
	s.exposeAPI()
	const planFile = "plan -f -" + viaAPI
	first, second := sscFile("@-web", "chart: app\nversion: 1.0.0"), sscFile("@-web", "chart: app\nversion: 2.0.0\ncustomvalues: {tag: v2}")
	s.cli(2, planFile, first).shows("install app 1.0.0", "create Deployment @/@-web", "6 to create", "The namespace @ is created first")
	s.lacks("Namespace @")
	s.lacks("SSC @-web")
	s.apply(first)
	s.ready("@-web")
	s.cli(0, planFile, first).shows("@-web: no change")
	s.cli(0, "plan @-web"+viaAPI)

	since := time.Now()
	s.cli(2, planFile, second).shows("- - image: example.test/app:v1 + - image: example.test/app:v2", "delete Service @/@-web",
		"Restarts: Deployment @/@-web", "Hook: pre-upgrade Job @/@-web-pre-upgrade").hides("kept")
	s.cli(2, planFile+" -o markdown", second).shows("```diff")
	s.cli(3, planFile, first+"  customvalues: {selector: other}").shows("change Deployment @/@-web (refused)", "field is immutable")
	s.cli(3, planFile, sscFile("@-web", "chart: app\nversion: 9.0.0")).shows("cannot be planned", "9.0.0")
	s.cli(2, planFile, first+"  mode: absent").shows("uninstall @/@-web", "5 to delete")
	s.cli(1, planFile, first+"  release: x").shows(`unknown field "spec.release"`)
	s.cli(2, planFile, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "@"}, spec: {shturvalServiceConfigName: "@-web", customvalues: {replicas: 2}}}`).
		shows("+ replicas: 2").hides("Restarts")
	s.cli(2, planFile, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: "@-new"}, spec: {url: "`+s.repo.URL+`"}}`,
		strings.Replace(second, `reponame: "@"`, `reponame: "@-new"`, 1)).shows("to app 2.0.0")
	if writes := s.writes(since); len(writes) > 0 {
		t.Fatalf("a plan wrote %v", writes)
	}
	s.historyIs("@-web", "1:deployed")

	s.upgradesAsPlanned("@-web", second)
	s.ran("pre-upgrade", 1)
}

func TestExplainAndPlanMaskSecretsOldAndNew(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.namespace("@")
	secret := `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@"}, stringData: {token: %s}}`
	s.apply(fmt.Sprintf(secret, "first-token"))
	s.ssp("@-sale", "@-web", `customvalues: {replicas: 2, -tag: "", -extra: ""}`)
	// The chart copies this value into its ConfigMap, and into no Secret.
	s.running("@-web", `{approval: auto, valuesFrom: [{kind: Secret, name: db, key: token, targetPath: greeting}], customvalues: {replicas: 3, tag: v3, extra: 1, password: inline-pass}}`)

	s.cli(0, "explain @-web"+viaAPI).shows(`greeting valuesFrom Secret @/db "***"`, "replicas SSP @-sale 2", `tag chart app 1.0.0 "v1"`, "extra SSP @-sale (removed)").
		hides("first-token", "inline-pass")
	s.cli(0, "explain @-web tag"+viaAPI).shows(`2. SSC @-web "v3" 3. SSP @-sale (removed)`).hides("replicas")
	s.cli(1, "explain @-web replica"+viaAPI).shows(`did you mean "replicas"?`)
	s.cli(2, "plan -f -"+viaAPI, fmt.Sprintf(secret, "second-token")).shows("greeting: '*** (after)'").hides("first-token", "second-token")

	s.patch("SSC @-web", `spec: {approval: manual, customvalues: {password: other-pass}}`)
	s.apply(fmt.Sprintf(secret, "second-token"))
	s.cli(2, "plan @-web -o yaml"+viaAPI).shows("Secret @/@-web", "(before)").hides("first-token", "second-token", "inline-pass", "other-pass", "b3RoZXItcGFzcw")
	s.patch("SSC @-web", `spec: {valuesFrom: null}`)
	s.cli(2, "plan @-web"+viaAPI).shows("+ greeting: hello").hides("first-token")
	s.patch("SSC @-web", `spec: {customvalues: {greeting: ""}}`)
	s.cli(2, "plan @-web"+viaAPI).shows(`+ greeting: ""`).hides("first-token")
}

func TestAPlanShowsWhatDriftRepairWouldUndo(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/copy.yaml": configMap("copy", `a: b, token: {{ (lookup "v1" "Secret" "@" "db").data.token | b64dec | quote }} `),
	}))
	s.exposeAPI()
	s.namespace("@")
	const planFile, secret = "plan -f -" + viaAPI, `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@"}, stringData: {token: %s}}`
	s.apply(fmt.Sprintf(secret, "first-token"))
	auto := sscFile("@-web", "chart: app\nversion: 1.0.0")
	s.running("@-web", ``)
	s.running("@-web", `mode: manual`)
	s.cli(0, planFile, auto).shows("no change")

	s.apply(fmt.Sprintf(secret, "second-token"))
	s.patch("Deployment @-web", setImage("by-hand"))
	s.patch("ConfigMap copy", `data: {a: by-hand}`)
	s.delete("Service @-web")
	since := time.Now()
	s.cli(2, planFile, auto+"  approval: manual").shows("repair the drift of @/@-web", "- - image: example.test/app:by-hand + - image: example.test/app:v1",
		"Restarts: Deployment @/@-web", "1 to create, 2 to change", "does not wait for approval").hides("wheelhouse approve", "first-token", "second-token")
	s.cli(2, planFile, auto+"  customvalues: {tag: v2}").shows("token: '*** (after)'").hides("first-token", "second-token")
	if writes := s.writes(since); len(writes) > 0 {
		t.Fatalf("a plan wrote %v", writes)
	}

	s.running("@-web", `driftIgnore: [{paths: [/spec/template], target: {kind: Deployment}}]`)
	s.appears("Service @-web")
	s.gets("ConfigMap copy", "data.a", "b")
	s.cli(2, planFile, auto).shows("change Deployment @/@-web", "0 to create, 1 to change")
	s.apply(auto)
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
	s.historyIs("@-web", "1:deployed")
}

func TestAnApprovalCoversOnePlan(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	const approve = "approve @-web" + viaAPI
	pending := func(condition string) string {
		s.says("SSC @-web", condition, api.ReasonWaitingApproval)
		return s.field("SSC @-web", "status.pendingPlan")
	}
	s.ssc("@-web", `approval: manual`)
	pending("Install")
	s.cli(1, approve, "no").shows("create Deployment", "not approved")
	s.lacks("Namespace @")
	s.cli(0, approve, "y")
	s.ready("@-web")
	s.has("SSC @-web", "status.pendingPlan", "")

	s.ssc("@-web", `{approval: manual, customvalues: {tag: v2}}`)
	seen := pending("Install")
	s.cli(0, "why @-web").shows("wheelhouse approve @-web")
	s.returns("Service @-web")
	s.ssc("@-web", `{approval: manual, customvalues: {tag: v3}}`)
	pending("Install")
	s.cli(1, approve+" --plan "+seen).shows("the plan that waits is")
	s.patch("SSC @-web", `metadata: {annotations: {`+api.AnnotationApprove+`: "`+seen+`"}}`)
	s.quietly("@-web")
	s.cli(0, approve+" --plan "+pending("Install"))
	s.gets("Deployment @-web", imagePath, "example.test/app:v3")
	s.ready("@-web")

	// For GitOps, the id of a file's plan goes into that file.
	next := sscFile("@-web", "chart: app\nversion: 1.0.0\napproval: manual\ncustomvalues: {tag: v4}")
	id := s.cli(2, "plan -o json -f -"+viaAPI, next).plan().Id
	s.apply(strings.Replace(next, "metadata: {", "metadata: {annotations: {"+api.AnnotationApprove+`: "`+id+`"}, `, 1))
	s.ready("@-web")

	s.ssp("@-off", "@-web", `mode: absent`)
	pending("Uninstall")
	s.has("Deployment @-web", imagePath, "example.test/app:v4")
	s.cli(0, approve, "y").shows("delete Deployment")
	s.goes("Deployment @-web")
}

func TestWatchStreamsFromTheExecutor(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.decree("v1", cluster.CannotPull)
	s.ssc("@-web", ``)
	watched := s.stream("status @-web --watch" + viaAPI)
	watched("ErrorServiceNotHealthy")
	s.decree("v1", cluster.Runs)
	if seen := watched("@-web 1.0.0 Ready"); strings.Contains(seen, "directly") {
		t.Fatal(seen)
	}
}

package overview

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func needs(names ...string) func(*config) {
	return func(ssc *config) {
		for _, name := range names {
			if class, isClass := strings.CutPrefix(name, "class "); isClass {
				ssc.Spec.DependencyClass = append(ssc.Spec.DependencyClass, class)
			} else {
				ssc.Spec.Dependency = append(ssc.Spec.Dependency, name)
			}
		}
		verdict(api.ReasonWaitingInstallDependency, "Waiting")(ssc)
	}
}

func resumed(ssc *config) { ssc.Annotations = nil }
func sql(ssc *config)     { ssc.Spec.ServiceClass = "sql" }
func absent(ssc *config)  { ssc.Spec.Mode = api.ModeAbsent }

var approval = verdict(api.ReasonWaitingApproval, "")

func TestNeedPerson(t *testing.T) {
	one := func(edits ...func(*config)) []config { return []config{running("a", edits...)} }
	holdsA := func(ssc *config) { ssc.Status.Release = &api.ReleaseReference{Name: "a", Namespace: "ns"} }
	claimed, cycle := verdict(api.ReasonReleaseClaimed, ""), verdict(api.ReasonWaitingInstallDependency, "The dependencies form a cycle")
	patchFailed := func(ssc *config) {
		serviceconfig.SetCondition(ssc, api.ConditionPatch, false, api.ReasonPatchFailed, "")
	}
	badValues := func(ssc *config) { ssc.Spec.CustomValues = &runtime.RawExtension{Raw: []byte("[]")} }
	for name, tt := range map[string]struct {
		configs []config
		// want begins the root, the reason and the advice, and is empty if the wait goes on.
		want string
	}{
		"ready":               {one(), ""},
		"unhealthy":           {one(unhealthy), ""},
		"a failure":           {one(verdict(api.ReasonErrorUpdateService, "")), ""},
		"a take-over":         {one(verdict(api.ReasonWaitingTakeOver, "")), ""},
		"approval":            {one(approval), "a WaitingApproval Read the plan, and approve it: wheelhouse approve a"},
		"just approved":       {one(approval, annotated(api.AnnotationApprove, "id")), ""},
		"just edited":         {one(approval, edited), ""},
		"a patch has gone":    {one(approval, func(ssc *config) { ssc.Status.AppliedPatchesDigest = "old" }), ""},
		"a rollback":          {one(rolledBack, held), "a ReleaseRollback Correct the version"},
		"just resumed":        {one(rolledBack, held, resumed), ""},
		"onFailure":           {one(held), "a ReleaseRollback Change the version"},
		"an abort":            {one(verdict(api.ReasonReleaseAborted, "")), "a ReleaseAborted"},
		"a move":              {one(verdict(api.ReasonReleaseMoved, "")), "a ReleaseMoved"},
		"a loop":              {one(verdict(api.ReasonUpgradeLoop, "")), "a UpgradeLoop"},
		"wrong options":       {one(verdict(api.ReasonErrConvertParams, "spec.version is wrong")), "a ErrConvertParams"},
		"a Secret is to come": {one(verdict(api.ReasonErrConvertParams, "spec.valuesFrom[0]: there is no Secret")), ""},
		"failed patches":      {one(patchFailed, badValues), "a PatchFailed"},
		"mended patches":      {one(patchFailed), ""},
		"absent":              {one(absent), "a Absent"},
		"no longer absent":    {one(func(ssc *config) { ssc.Status.AppliedMode = api.ModeAbsent }, edited), ""},

		"suspended":                {one(suspended), ""},
		"suspended and unhealthy":  {one(suspended, unhealthy), ""},
		"suspended with a change":  {one(suspended, edited), "a Suspended To let wheelhouse write to it again, run: wheelhouse resume a"},
		"suspended, not installed": {one(suspended, func(ssc *config) { ssc.Status.HelmRevision = 0 }), "a Suspended"},
		"still stopping":           {one(suspended, underWay("")), ""},

		"a claim":           {append(one(claimed), running("b", holdsA)), "a ReleaseClaimed"},
		"a claim that ends": {append(one(claimed), running("b", holdsA, absent)), ""},

		"a root cause":                {append(one(needs("b")), running("b", needs("c")), running("c", approval)), "c WaitingApproval"},
		"a root cause that passes":    {append(one(needs("b")), running("b", unhealthy)), ""},
		"a dependency is to come":     {one(needs("b")), ""},
		"a dependency was dropped":    {append(one(needs("b"), edited), running("b", approval)), ""},
		"a suspended one may recover": {append(one(needs("b")), running("b", suspended, edited, unhealthy)), ""},
		"a class":                     {append(one(needs("class sql")), running("b", sql, absent), running("c", sql, held)), "c ReleaseRollback"},
		"a class with a hope":         {append(one(needs("class sql")), running("b", sql, held), running("c", sql, unhealthy)), ""},
		"a cycle":                     {append(one(needs("b"), cycle), running("b", needs("a"))), "a WaitingInstallDependency Remove"},
		"a cycle that was opened":     {append(one(needs("b"), cycle), running("b")), ""},
	} {
		var got string
		for _, b := range New(tt.configs, nil).NeedPerson([]string{"a", "missing"}) {
			got += b.Root + " " + b.Reason + " " + b.Advice
		}
		if !strings.HasPrefix(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

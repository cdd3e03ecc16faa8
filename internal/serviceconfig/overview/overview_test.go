package overview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// waiting reads "name:need,need" into service configs that all wait for their dependencies.
func waiting(specs ...string) *Snapshot {
	configs := make([]api.ShturvalServiceConfig, len(specs))
	for i, spec := range specs {
		name, needs, _ := strings.Cut(spec, ":")
		configs[i].Name, configs[i].Spec.Dependency = name, strings.FieldsFunc(needs, func(r rune) bool { return r == ',' })
		configs[i].Status.AppliedMode = api.ModeAuto
		serviceconfig.SetCondition(&configs[i], api.ConditionInstall, false, api.ReasonWaitingInstallDependency, "Waiting")
	}
	return New(configs, nil)
}

func TestWhy(t *testing.T) {
	for want, s := range map[string]*Snapshot{
		"cycle: b -> c -> b":       waiting("a:b", "b:c", "c:b"),
		`did you mean "database"?`: waiting("a:databsae", "database"),
		"d is not ready, as above": waiting("a:b,c", "b:d", "c:d", "d"),
	} {
		if got := fmt.Sprint(s.Why("a")); !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestWhyAdvisesOnACycleWhoseOtherMembersAreReady(t *testing.T) {
	s := waiting("a:b", "b:a")
	b := s.Configs["b"]
	b.Spec.Mode, b.Status.AppliedMode, b.Status.Conditions, b.Status.Ready = api.ModeManual, api.ModeManual, nil, true
	b.Status.AppliedPatchesDigest = serviceconfig.PatchesDigest(nil)
	serviceconfig.SetCondition(b, api.ConditionReady, true, api.ReasonReady, "")
	if !s.ServesDependents("b") {
		t.Fatal("b is to be ready")
	}
	if got := fmt.Sprint(s.Why("a")); !strings.Contains(got, adviceCycle) {
		t.Errorf("%q is not in %s", adviceCycle, got)
	}
}

func TestWhyNamesTheClassThatHoldsARemovalBack(t *testing.T) {
	s := waiting("nginx", "shop", "blog:nginx")
	s.Configs["shop"].Spec.DependencyClass = []string{"ingress"}
	nginx := s.Configs["nginx"]
	nginx.Spec.ServiceClass, nginx.Labels = "ingress", map[string]string{api.LabelClass: "ingress"}
	nginx.Spec.Mode, nginx.Status.AppliedMode, nginx.Status.Release, nginx.Status.Conditions = api.ModeAbsent, api.ModeAbsent, &api.ReleaseReference{}, nil
	serviceconfig.SetCondition(nginx, api.ConditionUninstall, false, api.ReasonWaitingUninstallDependency, "Waiting")
	got := fmt.Sprint(s.Why("nginx"))
	for _, want := range []string{"shop depends on the class ingress", "Install another member", "Remove blog, or its dependency on nginx"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestWhyNamesTheMemberOfACycleThatADependentNeeds(t *testing.T) {
	s := waiting("a:c", "b:a", "c:b")
	for _, name := range []string{"a", "b"} {
		ssc := s.Configs[name]
		ssc.Spec.Mode, ssc.Status.AppliedMode, ssc.Status.Release, ssc.Status.Conditions = api.ModeAbsent, api.ModeAbsent, &api.ReleaseReference{}, nil
		serviceconfig.SetCondition(ssc, api.ConditionUninstall, false, api.ReasonWaitingUninstallDependency, "Waiting")
	}
	for name, want := range map[string]string{
		"a": "c depends on b; b and a are in a dependency cycle, and go together Remove c, or its dependency on b.",
		"b": "c depends on b Remove c, or its dependency on b.",
	} {
		if got := fmt.Sprint(s.Why(name)); !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestGraph(t *testing.T) {
	g := waiting("a:b,c", "b:c", `c:"x]`, "y:z", "z:y").Graph(nil, false)
	for want, lines := range map[string][]string{
		"a\n├─ b\n│  └─ c\n│     └─ \"x] (Missing)\n└─ c ...\ny\n└─ z\n   └─ y (cycle)": g.Tree(),
		`n0["#34;x#93; (Missing)"]`:    g.Mermaid(),
		`n0 [label="\"x] (Missing)"];`: g.DOT(),
	} {
		if got := strings.Join(lines, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s\nis not in\n%s", want, got)
		}
	}
}

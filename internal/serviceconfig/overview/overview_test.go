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

package watcher

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
)

func TestWhichRemovalsAreWokenWhenADependentGoes(t *testing.T) {
	for name, c := range map[string]struct {
		needs map[string]string
		want  string
	}{
		"a chain":                {map[string]string{"top": "a", "a": "b", "b": "c", "c": ""}, "a"},
		"a diamond is no cycle":  {map[string]string{"top": "a b", "a": "c", "b": "c", "c": ""}, "a b"},
		"a cycle goes as a unit": {map[string]string{"top": "a", "a": "b", "b": "c", "c": "a"}, "a b c"},
	} {
		r := &releases{watcher: &watcher{outbox: newOutbox()}, configs: summaryCache[config]{}}
		for name, needs := range c.needs {
			r.configs[types.NamespacedName{Name: name}] = &config{node: serviceconfig.Node{Dependencies: strings.Fields(needs), BeingRemoved: true, Holds: true}}
		}
		top := r.config("top")
		delete(r.configs, types.NamespacedName{Name: "top"})
		r.wakeRelated("top", top, &config{}, true)

		var woken []string
		for to := range r.outbox.pending {
			woken = append(woken, to.key.Name)
		}
		if slices.Sort(woken); strings.Join(woken, " ") != c.want {
			t.Errorf("%s: woke %v, want %s", name, woken, c.want)
		}
	}
}

func TestANewServiceConfigWakesThoseThatWaitOnlyIfItClosesACycle(t *testing.T) {
	for baseNeeds, want := range map[string]int{"base": 0, "new": 1} {
		r := &releases{watcher: &watcher{outbox: newOutbox()}, configs: summaryCache[config]{
			{Name: "base"}:    {node: serviceconfig.Node{Dependencies: []string{baseNeeds}}},
			{Name: "new"}:     {node: serviceconfig.Node{Dependencies: []string{"base"}}},
			{Name: "waiting"}: {waits: true},
		}}
		r.wakeRelated("new", &config{}, r.config("new"), true)
		if got := len(r.outbox.pending); got != want {
			t.Errorf("with a base that needs %s, %d were woken, want %d", baseNeeds, got, want)
		}
	}
}

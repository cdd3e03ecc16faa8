package sourcesyncer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// faults are the cycles and the double claims that a plan makes with service configs outside
// its commit. Admission cannot judge those, since it sees the commit one object at a time.
func (p *plan) faults() (found []v1alpha1.SourceError) {
	configs := slices.DeleteFunc(slices.Clone(p.writes), func(w *write) bool { return w.ref.GroupKind() != configKind })
	if len(configs) == 0 {
		return nil
	}
	had, has := faultsOf(p.cluster.releases), faultsOf(p.after())
	for _, w := range configs {
		if fault := has(w.ref.Name); fault != "" && had(w.ref.Name) == "" {
			found = append(found, mistakeIn(w.origin, fault))
		}
	}
	return found
}

func faultsOf(s *overview.Snapshot) func(name string) string {
	cycleOf, claimants := s.Order().Cycles(), map[api.ReleaseReference][]string{}
	for _, name := range s.Names() {
		if ssc := s.Configs[name]; ssc.DeletionTimestamp == nil && serviceconfig.MergedMode(ssc, s.Patches[name]) != api.ModeAbsent {
			claimants[serviceconfig.WantedRelease(ssc)] = append(claimants[serviceconfig.WantedRelease(ssc)], name)
		}
	}
	return func(name string) string {
		if s.Configs[name] == nil {
			return ""
		}
		if cycle := cycleOf(name); cycle != nil {
			return "the dependencies form the cycle " + strings.Join(cycle, " -> ") + "; remove one of its links"
		}
		release := serviceconfig.WantedRelease(s.Configs[name])
		if all := claimants[release]; len(all) > 1 && slices.Contains(all, name) {
			return fmt.Sprintf("the service configs %s name the same release %s; set another spec.releaseName or spec.namespace", strings.Join(all, " and "), serviceconfig.ReleaseName(release))
		}
		return ""
	}
}

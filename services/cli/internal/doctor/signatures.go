package doctor

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// signatures says of each repository with spec.verify whether it can verify, and whose charts it refuses.
func (e *exam) signatures(ctx context.Context) error {
	s, err := overview.Read(ctx, e.kube)
	if err != nil {
		return nil // the check of the releases has said so
	}
	if err := s.ReadRepos(ctx, e.kube); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Repos)) {
		rc := s.Repos[name]
		ready := meta.FindStatusCondition(rc.Status.Conditions, api.ConditionReady)
		if rc.Spec.Verify == nil || ready == nil {
			continue
		}
		refused := slices.DeleteFunc(s.Names(), func(release string) bool {
			return s.Configs[release].Spec.RepoName != name || s.Release(release).State != api.ReasonVerificationFailed
		})
		switch {
		case !rc.Status.Ready:
			e.find(Warning, "the repository %s can verify no chart: %s", name, ready.Message)
		case len(refused) > 0:
			e.find(Warning, "the repository %s refuses the charts of %s; run wheelhouse why %s", name, kube.JoinFirstFew(refused, ", "), refused[0])
		default:
			e.find(OK, "%s: %s", name, ready.Message)
		}
	}
	return nil
}

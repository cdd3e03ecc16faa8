package state

import (
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Repairable reports whether the deployed manifest is what a release's objects
// should be. After an attempt that wrote objects, it is not.
func Repairable(ssc *api.ShturvalServiceConfig, history storage.History) bool {
	live := history.Live()
	touched := func(attempt *storage.Record) bool { return !attempt.Metadata.Untouched }
	return len(live) > 0 && live[0].Status == storage.Deployed && live[0].Metadata.Owner == ssc.Name && !slices.ContainsFunc(live[1:], touched)
}

// MayHaveRun reports whether an object that is missing is a Job that may have
// done its work. Only one that was seen unfinished runs again.
func MayHaveRun(ssc *api.ShturvalServiceConfig, ref kube.Ref) bool {
	return ref.GroupKind() == health.Job && !slices.Contains(ssc.Status.UnfinishedJobs, ref.Entry())
}

// Contested returns the fields that drift repair leaves alone at a time.
func Contested(ssc *api.ShturvalServiceConfig, at time.Time) []api.ContestedField {
	return slices.DeleteFunc(slices.Clone(ssc.Status.Contested), func(c api.ContestedField) bool { return !c.Until.After(at) })
}

// ContestedPaths picks the paths of one object.
func ContestedPaths(contested []api.ContestedField, ref kube.Ref) (paths []string) {
	for _, c := range contested {
		if c.Object == ref.Entry() {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

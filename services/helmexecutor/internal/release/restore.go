package release

import (
	"context"
	"errors"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// CRDs returns those of a revision's crds/ folders that its record holds. With crds: skip there are none.
func (r *Release) CRDs(ctx context.Context, record *storage.Record) ([]apply.Object, error) {
	if r.Options.CRDs == api.CRDsSkip {
		return nil, nil
	}
	stored, err := r.Load(ctx, record)
	if err != nil {
		return nil, err
	}
	own, err := stored.OwnCRDs()
	if err != nil {
		return nil, err
	}
	ofSubcharts, err := kube.Decode(stored.CRDs)
	return append(own, ofSubcharts...), err
}

// MissingCRDs picks the CRDs that do not exist.
func (r *Release) MissingCRDs(ctx context.Context, objects []apply.Object) (missing []apply.Object, err error) {
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != kube.CRDKind {
			continue
		}
		exists, err := r.Applier.CRDExists(ctx, obj.GetName())
		if err != nil {
			return nil, err
		}
		if obj.SetNamespace(""); !exists {
			missing = append(missing, obj)
		}
	}
	return missing, nil
}

// Lost is an object that a record has, and the cluster lacks.
type Lost struct {
	Object apply.Object
	Origin apply.Origin
}

// Lost returns what is missing of the deployed revision, in the order in which
// it was made. crds are those of its crds/ folders. A Job may have done its
// work, and so is never among them.
func (r *Release) Lost(ctx context.Context, crds []apply.Object) (lost []Lost, err error) {
	stored, err := r.Load(ctx, r.History.Deployed())
	if err != nil {
		return nil, err
	}
	r.Applier.ServerSide = stored.ServerSideApply()
	manifest, err := r.Applier.Objects(ctx, stored.Manifest(), kube.KindsOf(crds))
	if err != nil {
		return nil, err
	}
	manifest = slices.DeleteFunc(manifest, func(obj apply.Object) bool { return obj.GroupVersionKind().GroupKind() == health.Job })
	var left []apply.Object
	for _, h := range stored.AllHooks() {
		if r.Options.NoHooks || !h.RunsOn("pre-install") && !h.RunsOn("pre-upgrade") || h.DeletedOn(helm.OnSuccess) {
			continue
		}
		objects, _ := r.Applier.Objects(ctx, h.Manifest(), nil) // one that cannot be read never ran
		for _, obj := range objects {
			// A hook's Secret may be random, and then only the revision that ran it has the real one.
			if !apply.Runs(obj) && obj.GetName() != "" && (h.Succeeded() || obj.GroupVersionKind().GroupKind() != kube.SecretKind) {
				left = append(left, obj)
			}
		}
	}

	add := func(origin apply.Origin, missing func(context.Context, []apply.Object) ([]apply.Object, error), objects []apply.Object) error {
		objects, err := missing(ctx, objects)
		for _, obj := range objects {
			lost = append(lost, Lost{obj, origin})
		}
		return err
	}
	err = errors.Join(add(apply.FromCRDs, r.MissingCRDs, crds), add(apply.FromHook, r.Applier.Missing, left), add(apply.FromManifest, r.Applier.Missing, manifest))
	return lost, err
}

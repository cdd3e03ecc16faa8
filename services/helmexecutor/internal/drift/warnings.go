package drift

import (
	"context"
	"fmt"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// queueWarnings reports what the server has said of objects that have no warning yet, as in a release
// that was taken over. It changes no other: some warnings come only when an object is created.
func (r *repairer) queueWarnings(ctx context.Context, heard *kube.Warnings) error {
	known := r.status.Warnings()
	var news []api.ServerWarning
	for _, obj := range r.manifest {
		ref := kube.RefOf(obj)
		texts, _ := heard.About(ref)
		for _, text := range texts {
			if !slices.ContainsFunc(known, func(w api.ServerWarning) bool { return w.Object == ref.Entry() }) {
				news = append(news, api.ServerWarning{Object: ref.Entry(), Message: text})
			}
		}
	}
	if len(news) == 0 || len(known) >= release.MostWarnings {
		return nil
	}
	// The record says which values came from a Secret.
	if _, err := r.release.Load(ctx, r.release.History.Deployed()); err != nil {
		return fmt.Errorf("the server's warnings cannot be masked: %w", err)
	}
	r.status.QueueWarnings(ctx, r.events, release.FitToShow(ctx, slices.Concat(known, news), r.manifest))
	return nil
}

package state

import (
	"context"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// Windows supplies the change windows. The executor reads the cluster's, and a plan puts proposed ones in their place.
type Windows interface {
	// For may leave out the windows of a service config that none selects.
	For(context.Context, *api.ShturvalServiceConfig) ([]changewindow.Window, error)
}

// WindowWait says how long the change windows hold a revision or, with none, an
// uninstall. It returns nil if they do not. plan is the id by which a person overrides them.
func (r *Reader) WindowWait(ctx context.Context, ssc *api.ShturvalServiceConfig, next *Next, plan string) *changewindow.Wait {
	if next != nil && next.Verb != release.Upgrade || plan != "" && strings.TrimSpace(ssc.Annotations[api.AnnotationApprove]) == plan {
		return nil
	}
	windows, err := r.Windows.For(ctx, ssc)
	if err != nil {
		return &changewindow.Wait{Passing: true, Why: "wheelhouse cannot " + err.Error()}
	}
	return changewindow.WaitOf(ssc, windows, kube.Now())
}

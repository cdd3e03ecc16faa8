package plan

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// withWindow puts a proposed change window in the place of the cluster's.
type withWindow struct {
	others   state.Windows
	proposed changewindow.Window
}

func (w withWindow) For(ctx context.Context, ssc *api.ShturvalServiceConfig) ([]changewindow.Window, error) {
	windows, err := w.others.For(ctx, ssc)
	return append(slices.DeleteFunc(windows, func(old changewindow.Window) bool { return old.Name == w.proposed.Name }), w.proposed), err
}

func (p *proposal) addWindow(obj *unstructured.Unstructured) error {
	window := changewindow.Decode(obj.Object)
	if window.Invalid != nil {
		return window.Invalid
	}
	p.replaceWindow(window)
	return nil
}

// replaceWindow also has the releases planned whose wait the window may change.
func (p *proposal) replaceWindow(window changewindow.Window) {
	p.reader.Windows = withWindow{p.reader.Windows, window}
	for name, ssc := range p.Configs {
		if ssc.Status.WindowWait != nil && (window.Selects(ssc) || slices.Contains(ssc.Status.ChangeWindows, window.Name)) {
			p.touched = append(p.touched, name)
		}
	}
}

// noteWindow says whether the action would wait, if it were due now. The plan must have its id.
func (p planner) noteWindow(ctx context.Context, next *state.Next) {
	if wait := p.proposal.reader.WindowWait(ctx, p.observed.SSC, next, p.out.Id); wait != nil {
		p.out.ChangeWindow = kube.Printable("It " + wait.String())
	}
}

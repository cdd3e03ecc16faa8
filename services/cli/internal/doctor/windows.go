package doctor

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// windows finds the change windows that do not do what they were written for.
func (e *exam) windows(ctx context.Context) error {
	windows, err := changewindow.List(ctx, e.kube)
	if err != nil || len(windows) == 0 {
		return err
	}
	var configs api.ShturvalServiceConfigList
	if err := e.kube.List(ctx, &configs); err != nil {
		return err
	}
	before, now := len(e.findings), kube.Now()
	var waiting, shutOut []string
	used := map[string]bool{}
	for i := range configs.Items {
		ssc := &configs.Items[i]
		for _, w := range windows {
			used[w.Name] = used[w.Name] || w.Selects(ssc)
		}
		if wait := changewindow.WaitOf(ssc, windows, now); wait != nil && wait.NeedsPerson() {
			shutOut = append(shutOut, ssc.Name)
		} else if ssc.Status.WindowWait != nil {
			waiting = append(waiting, ssc.Name)
		}
	}
	for _, w := range windows {
		switch {
		case w.Invalid != nil:
			e.find(Failed, "the change window %s holds its releases at all times: %v", w.Name, w.Invalid)
		case !used[w.Name]:
			e.find(Warning, "the change window %s selects no service config; correct its selector, or their labels", w.Name)
		}
	}
	if shutOut != nil {
		e.find(Warning, "no opening is in sight for %s; see kubectl get changewindows", kube.JoinFirstFew(shutOut, ", "))
	}
	if waiting != nil {
		e.find(OK, "a change waits for its window in %s", kube.JoinFirstFew(waiting, ", "))
	} else if len(e.findings) == before {
		e.find(OK, "every change window is valid, and no change waits for one")
	}
	return nil
}

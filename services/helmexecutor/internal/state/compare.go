package state

import (
	"context"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// compareAPIs reports whether a change of the served APIs changes the chart's
// objects. It renders with the APIs of then and of now, so that nothing else,
// such as a lookup, can make the difference.
func (r *Reader) compareAPIs(ctx context.Context, o *Observed, d *Desired) (changed bool, err error) {
	deployed := o.Release.History.Deployed()
	served, err := o.Release.Store.Target.APIs.Since(ctx, o.At)
	if err != nil || digest.Of(served.Names...) == deployed.Metadata.APIs {
		return false, err
	}
	body, err := o.Release.Store.Load(ctx, deployed)
	if err != nil {
		return false, err
	}
	// These count as they did then. An API whose server is down has not gone, and
	// one that the release itself serves must not decide whether it does.
	unchanged := map[string]bool{}
	for _, gv := range served.Broken {
		unchanged[gv.String()] = true
	}
	for _, ref := range kube.ParseInventory(o.SSC.Status.Inventory) {
		if version, group, _ := strings.Cut(ref.Name, "."); ref.Kind == "APIService" {
			unchanged[group+"/"+version] = true
		}
	}
	asThen := func(name string) bool { return unchanged[name] || unchanged[path.Dir(name)] }
	now := slices.DeleteFunc(slices.Clone(served.Names), asThen)
	for _, name := range body.APIs {
		if asThen(name) {
			now = append(now, name)
		}
	}
	before, err := r.renderWith(ctx, o, d, body.APIs)
	if err != nil {
		return false, err
	}
	after, err := r.renderWith(ctx, o, d, now)
	return err == nil && !before.Release.SameShape(after.Release), err
}

// compareForeign reports whether the deployed revision, which others made, is the desired input.
func (r *Reader) compareForeign(ctx context.Context, o *Observed, d *Desired) (same bool, err error) {
	stored, err := o.Release.Load(ctx, o.Release.History.Deployed())
	if err != nil {
		return false, status.Failed(api.ConditionInstall, api.ReasonErrCheckSscStatus, err)
	}
	if _, err := d.served(ctx, o); err != nil {
		return false, err
	}
	if stored.HelmVersion() != d.Input.Helm {
		return false, nil
	}
	if same, err = stored.MadeFrom(d.chart, d.Values); err != nil || !same || o.SSC.Spec.PostRender == nil {
		return same, err
	}
	// Helm does not store how a manifest was post-rendered, only the outcome.
	rendered, err := r.Render(ctx, o, d)
	if err != nil {
		return false, err
	}
	return sameObjects(ctx, o.Release.Applier, stored.Manifest(), rendered.Release.Manifest())
}

func sameObjects(ctx context.Context, applier *apply.Applier, manifests ...string) (bool, error) {
	var sets []map[kube.Ref]map[string]any
	for _, manifest := range manifests {
		objects, err := applier.Objects(ctx, manifest, nil)
		if err != nil {
			return false, err
		}
		set := map[kube.Ref]map[string]any{}
		for _, obj := range objects {
			helm.DropFluxLabels(obj)
			set[kube.RefOf(obj)] = obj.Object
		}
		sets = append(sets, set)
	}
	return reflect.DeepEqual(sets[0], sets[1]), nil
}

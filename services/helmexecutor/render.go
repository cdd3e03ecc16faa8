package helmexecutor

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/renderer"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// served loads the chart, and returns what the cluster serves: as of now if the
// chart asks, and otherwise as of the last minute.
func (p *pass) served(ctx context.Context, r *release.Release, w *wanted) (*kube.Served, error) {
	if err := p.loadChart(ctx, r, w); err != nil {
		return nil, err
	}
	w.apis, w.apisDigest = nil, ""
	if !w.chart.AsksForAPIs {
		return p.Kube.APIs.Since(ctx, p.began.Add(-time.Minute))
	}
	served, err := p.Kube.APIs.Since(ctx, p.began)
	if err == nil {
		w.apis, w.apisDigest = served.Names, digest.Of(served.Names...)
	}
	return served, err
}

// render renders the next revision. It takes the served APIs from apis, if that is set.
func (p *pass) render(ctx context.Context, r *release.Release, w *wanted, apis []string) (content *helm.Release, crds []apply.Object, err error) {
	served, err := p.served(ctx, r, w)
	if err != nil {
		return nil, nil, err
	}
	if apis == nil {
		apis = served.Names
	}
	err = telemetry.Step(ctx, "render", func(ctx context.Context) (err error) {
		job := renderer.Job{Owner: p.ssc.Name, Request: helm.Request{
			Chart: w.chart, Release: r.Store.Release, Revision: r.Next(), Install: r.History.NeedsInstall(),
			Values: w.values, PostRender: p.ssc.Spec.PostRender, SkipSchemaValidation: r.Options.SkipSchemaValidation,
			KubeVersion: served.Version, APIs: apis, SkipCRDs: r.Options.CRDs == api.CRDsSkip,
			Lookup: helm.LookupIn(p.Kube.AsTarget()),
		}}
		result, err := p.renderer.Render(ctx, job)
		content, crds = result.Release, result.CRDs
		return err
	})
	if err != nil {
		return nil, nil, notDeployed(r, fmt.Errorf("%s %s cannot be rendered: %w", w.chart.Name, w.chart.Version, err), api.ReasonErrorRenderManifests)
	}
	return content, crds, nil
}

// compareAPIs finds out whether a change of the served APIs changes the chart's
// objects. It renders with the APIs of then and of now, so that nothing else,
// such as a lookup, can make the difference.
func (p *pass) compareAPIs(ctx context.Context, r *release.Release, w *wanted) error {
	deployed := r.History.Deployed()
	served, err := p.Kube.APIs.Since(ctx, p.began)
	if err != nil || digest.Of(served.Names...) == deployed.Metadata.APIs {
		return err
	}
	body, err := r.Store.Load(ctx, deployed)
	if err != nil {
		return err
	}
	// These count as they did then. An API whose server is down has not gone, and
	// one that the release itself serves must not decide whether it does.
	unchanged := map[string]bool{}
	for _, gv := range served.Broken {
		unchanged[gv.String()] = true
	}
	for _, ref := range kube.ParseInventory(p.ssc.Status.Inventory) {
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
	before, _, err := p.render(ctx, r, w, body.APIs)
	if err != nil {
		return err
	}
	after, _, err := p.render(ctx, r, w, now)
	if err == nil {
		w.reshaped = !before.SameShape(after)
	}
	return err
}

// compareForeign finds out whether a revision that others made is the wanted
// input. If so, it gives its record that input, to be saved when the pass rests.
func (p *pass) compareForeign(ctx context.Context, r *release.Release, w *wanted) error {
	deployed := r.History.Deployed()
	stored, err := r.Load(ctx, deployed)
	if err != nil {
		return failure(api.ConditionInstall, api.ReasonErrCheckSscStatus, err)
	}
	if _, err := p.served(ctx, r, w); err != nil {
		return err
	}
	same, err := stored.MadeFrom(w.chart, w.values)
	if err == nil && same && p.ssc.Spec.PostRender != nil {
		// Helm does not store how a manifest was post-rendered, only the outcome.
		var content *helm.Release
		if content, _, err = p.render(ctx, r, w, nil); err == nil {
			same, err = sameObjects(ctx, r, stored.Manifest(), content.Manifest())
		}
	}
	if err == nil && same {
		w.adopted, deployed.Metadata.Input, deployed.Metadata.APIs = true, w.input, w.apisDigest
	}
	return err
}

func sameObjects(ctx context.Context, r *release.Release, manifests ...string) (bool, error) {
	var sets []map[kube.Ref]map[string]any
	for _, manifest := range manifests {
		objects, err := r.Applier.Objects(ctx, manifest, nil)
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

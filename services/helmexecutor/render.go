package helmexecutor

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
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
		content, crds, err = w.chart.Render(helm.Input{
			Release: r.Store.Release, Revision: r.Next(), Install: r.History.NeedsInstall(),
			Values: w.values, PostRender: p.ssc.Spec.PostRender, SkipSchemaValidation: r.Options.SkipSchemaValidation,
			KubeVersion: served.Version, APIs: apis, SkipCRDs: r.Options.CRDs == api.CRDsSkip,
			Lookup: func(kind schema.GroupVersionKind, brought kube.Kinds) (dynamic.NamespaceableResourceInterface, bool, error) {
				resource, ok := brought[kind]
				var err error
				if !ok {
					resource, err = p.Kube.APIs.Find(ctx, kind)
				}
				all := p.Kube.Dynamic.Resource(resource.GroupVersionResource)
				return lookup{all, all, ctx}, resource.Namespaced, err
			},
		})
		return err
	})
	if err != nil {
		return nil, nil, notDeployed(r, fmt.Errorf("%s %s cannot be rendered: %w", w.chart.Name, w.chart.Version, err), api.ReasonErrorRenderManifests)
	}
	return content, crds, nil
}

// lookup serves a template's reads, with the pass's context in place of Helm's
// own, and notes the values of the Secrets that it hands out.
type lookup struct {
	dynamic.ResourceInterface
	all dynamic.NamespaceableResourceInterface
	ctx context.Context
}

func (l lookup) Namespace(name string) dynamic.ResourceInterface {
	l.ResourceInterface = l.all.Namespace(name)
	return l
}

func (l lookup) Get(_ context.Context, name string, options metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error) {
	obj, err := l.ResourceInterface.Get(l.ctx, name, options, subresources...)
	if err == nil {
		l.note(obj)
	}
	return obj, err
}

func (l lookup) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list, err := l.ResourceInterface.List(l.ctx, options)
	for i := 0; err == nil && i < len(list.Items); i++ {
		l.note(&list.Items[i])
	}
	return list, err
}

func (l lookup) note(obj *unstructured.Unstructured) {
	if obj.GroupVersionKind().GroupKind() == kube.SecretKind {
		redact.NoteSecret(l.ctx, obj.Object)
	}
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

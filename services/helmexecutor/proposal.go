package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// proposal is the cluster as it would be with some manifests applied.
type proposal struct {
	*overview.Snapshot
	// executor reads through the proposal. It has neither a bus nor events.
	executor *executor
	// live holds the service configs as they are.
	live map[string]*api.ShturvalServiceConfig
	// inputs are the repositories, Secrets and ConfigMaps that stand in for the cluster's.
	inputs map[kube.Ref]client.Object
	// touched are the service configs to plan, sorted.
	touched []string
}

func (e *executor) propose(ctx context.Context, names []string, manifests [][]byte) (*proposal, error) {
	s, err := overview.Read(ctx, e.Kube)
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	p := &proposal{Snapshot: s, live: maps.Clone(s.Configs), inputs: map[kube.Ref]client.Object{}, touched: slices.Clone(names)}
	seen := *e.Kube
	seen.WithWatch = overlay{e.Kube.WithWatch, p.inputs}
	p.executor = &executor{Env: &host.Env{Settings: e.Settings, Kube: &seen, Log: e.Log, Tracer: e.Tracer}, charts: e.charts, renderer: e.renderer}

	for i, manifest := range manifests {
		obj := &unstructured.Unstructured{}
		if obj.UnmarshalJSON(manifest) != nil {
			return nil, status.Errorf(codes.InvalidArgument, "manifest %d is not a Kubernetes object in JSON", i+1)
		}
		if err := p.add(ctx, e.Kube, obj); err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "%s: %v", kube.RefOf(obj), err)
		}
	}
	for name, ssc := range p.Configs {
		reads := func(source api.ValuesSource) bool { return p.inputs[serviceconfig.SourceRef(ssc, source)] != nil }
		if p.inputs[kube.CoreRef(api.KindRepoConfig, "", ssc.Spec.RepoName)] != nil || slices.ContainsFunc(ssc.Spec.ValuesFrom, reads) {
			p.touched = append(p.touched, name)
		}
	}
	slices.Sort(p.touched)
	// A patch's target need not exist yet.
	p.touched = slices.DeleteFunc(slices.Compact(p.touched), func(name string) bool { return p.Configs[name] == nil })
	for _, name := range names {
		if err := p.Check(name); err != nil {
			return nil, status.Error(codes.NotFound, err.Error())
		}
	}
	if len(p.inputs) > 0 {
		// What the executor knows of a repository must not give way to a proposed address or login.
		if p.executor.charts, err = chartrepo.NewClient(e.Settings.RepoCache); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *proposal) add(ctx context.Context, c *kube.Client, obj *unstructured.Unstructured) error {
	ref := kube.RefOf(obj)
	if ref.Group == api.GroupVersion.Group {
		ref.Namespace = ""
	} else if ref.Group != "" || ref.Kind != "Secret" && ref.Kind != "ConfigMap" {
		return fmt.Errorf("a plan does not read this kind; leave it out")
	}
	live, err := c.Read(ctx, ref)
	if err != nil {
		return err
	}
	if ref.Group == "" {
		return p.addSource(ref, obj, live)
	}
	if obj, err = admitted(ctx, c, ref, obj, live); err != nil {
		return err
	}
	into := func(typed any) error { return runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed) }
	switch ref.Kind {
	case api.KindServiceConfig:
		p.Configs[ref.Name], p.touched = &api.ShturvalServiceConfig{}, append(p.touched, ref.Name)
		return into(p.Configs[ref.Name])
	case api.KindServicePatch:
		var patch api.ShturvalServicePatch
		err = into(&patch)
		p.addPatch(patch)
	case api.KindRepoConfig:
		if live == nil || live.GetGeneration() != obj.GetGeneration() {
			rc := &api.ShturvalRepoConfig{}
			err = into(rc)
			// It is taken as ready, so that the plan itself tries to read it.
			rc.Status = api.RepoConfigStatus{Ready: true, ObservedGeneration: rc.Generation, Conditions: []metav1.Condition{{Type: api.ConditionReady}}}
			p.inputs[kube.CoreRef(ref.Kind, "", ref.Name)] = rc
		}
	}
	return err
}

// admitted dry-runs one of wheelhouse's objects, for the server's defaults and checks. Its spec replaces the live one.
func admitted(ctx context.Context, c *kube.Client, ref kube.Ref, obj, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	objects, err := c.For(ctx, ref)
	if err != nil {
		return nil, err
	}
	dryRun := []string{metav1.DryRunAll}
	obj.SetNamespace("")
	if live == nil {
		obj.SetResourceVersion("")
		return objects.Create(ctx, obj, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	}
	var result *unstructured.Unstructured
	err = kube.RetryOnConflict(func() error {
		next, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if id, approves := obj.GetAnnotations()[api.AnnotationApprove]; approves {
			_ = unstructured.SetNestedField(next.Object, id, "metadata", "annotations", api.AnnotationApprove) // both are maps
		}
		next.Object["spec"] = obj.Object["spec"]
		result, err = objects.Update(ctx, next, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		return err
	})
	return result, err
}

func (p *proposal) addPatch(patch api.ShturvalServicePatch) {
	for target, patches := range p.Patches {
		p.Patches[target] = slices.DeleteFunc(patches, func(old api.ShturvalServicePatch) bool { return old.Name == patch.Name })
		if len(p.Patches[target]) < len(patches) {
			p.touched = append(p.touched, target)
		}
	}
	target := patch.Spec.ShturvalServiceConfigName
	p.Patches[target], p.touched = append(p.Patches[target], patch), append(p.touched, target)
	serviceconfig.SortPatches(p.Patches[target])
}

// addSource takes a Secret or a ConfigMap whose data differs from the live one's.
func (p *proposal) addSource(ref kube.Ref, obj, live *unstructured.Unstructured) error {
	read := func(obj *unstructured.Unstructured) (client.Object, error) {
		meta := metav1.ObjectMeta{ResourceVersion: "proposed"}
		if ref.Kind == "ConfigMap" {
			var all corev1.ConfigMap
			err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &all)
			return &corev1.ConfigMap{ObjectMeta: meta, Data: all.Data, BinaryData: all.BinaryData}, err
		}
		all := corev1.Secret{}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &all)
		secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{}}
		maps.Copy(secret.Data, all.Data)
		for key, text := range all.StringData {
			secret.Data[key] = []byte(text)
		}
		return secret, err
	}
	proposed, err := read(obj)
	if err != nil { // its text may quote a value
		return fmt.Errorf("its data cannot be read; each value must be a string, and in a Secret's data base64")
	}
	if live != nil {
		if now, _ := read(live); reflect.DeepEqual(now, proposed) {
			return nil
		}
	}
	p.inputs[ref] = proposed
	return nil
}

// overlay answers with a proposal's inputs, where it has them.
type overlay struct {
	client.WithWatch
	inputs map[kube.Ref]client.Object
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	target := reflect.ValueOf(into).Elem()
	if proposed := o.inputs[kube.CoreRef(target.Type().Name(), key.Namespace, key.Name)]; proposed != nil {
		target.Set(reflect.ValueOf(proposed.DeepCopyObject()).Elem())
		return nil
	}
	return o.WithWatch.Get(ctx, key, into, options...)
}

// pass merges a service config as the patch-merger would, and begins a look at it that must not write.
func (p *proposal) pass(name string) (_ *pass, err error) {
	ssc := p.Configs[name].DeepCopy()
	ssc.ResourceVersion = cmp.Or(ssc.ResourceVersion, "0")
	s := &ssc.Status
	// It counts as new input, so that a repository's trouble is not passed over.
	s.AppliedRevision, s.AppliedMode = s.InstalledRevision+1, serviceconfig.MergedMode(ssc, p.Patches[name])
	s.AppliedCustomValues, err = serviceconfig.MergedValues(ssc, p.Patches[name])
	return &pass{executor: p.executor, ssc: ssc, latest: ssc, began: time.Now()}, err
}

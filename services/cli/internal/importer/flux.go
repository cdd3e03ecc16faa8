package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

var helmReleaseKind = schema.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2", Kind: "HelmRelease"}

// FromFlux imports the releases of Flux's HelmReleases.
func FromFlux(ctx context.Context, c *kube.Client, o Options) (*Result, error) {
	m, err := begin(ctx, c, o)
	if err != nil {
		return nil, err
	}
	resource, err := c.APIs.Find(ctx, helmReleaseKind)
	if kube.IsNotServed(err) {
		return nil, errors.New("this cluster has no HelmRelease kind of Flux; use `wheelhouse import helm`, or another --context")
	} else if err != nil {
		return nil, err
	}
	list, err := c.Dynamic.Resource(resource.GroupVersionResource).Namespace(o.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the HelmReleases: %w", err)
	}
	var imported []*helmRelease
	for _, item := range list.Items {
		hr, err := parseHelmRelease(item.Object)
		if !m.wants(item.GetNamespace(), item.GetName(), hr.release()) {
			continue
		}
		if err == nil {
			err = m.fromFlux(ctx, hr)
		}
		if err != nil {
			m.LeftOut = append(m.LeftOut, hr.origin()+": "+err.Error())
		} else {
			imported = append(imported, hr)
		}
	}
	if err := m.findDependencies(ctx, c.Dynamic.Resource(resource.GroupVersionResource)); err != nil {
		return nil, err
	}
	m.Steps = fluxSteps(imported)
	return m.finish(), nil
}

func (m *importer) fromFlux(ctx context.Context, hr *helmRelease) error {
	if hr.Spec.KubeConfig != nil {
		return errors.New("spec.kubeConfig installs into another cluster; run wheelhouse there")
	}
	if maker := m.restorerOf(hr); maker != "" {
		return fmt.Errorf("it is an object of the service config %s, whose drift repair would bring it back unsuspended; set spec.mode of %[1]s to manual, and import again", maker)
	}
	c, notes, err := hr.translate()
	if err != nil {
		return err
	}
	stored := api.ReleaseReference{Name: c.release.Name, Namespace: cmp.Or(hr.Spec.StorageNamespace, hr.Metadata.Namespace)}
	r, err := m.readRelease(ctx, c.origin, stored)
	if err != nil {
		return err
	}
	if children := helmReleasesIn(r.Manifest()); children != nil {
		return fmt.Errorf("its chart makes HelmReleases (%s), which drift repair would bring back unsuspended; move those in, drop them from the chart, and import it then", kube.JoinFirstFew(children, ", "))
	}
	c.spec.Chart, c.spec.Version, c.spec.HelmVersion = r.ChartName(), helm.WithoutFluxDigest(r.ChartVersion()), r.HelmVersion()
	if c.spec.ExtraArgs["force"] != "" && r.ServerSideApply() {
		delete(c.spec.ExtraArgs, "force")
		notes = append(notes, "spec.upgrade.force is dropped, since Flux ignores it under server-side apply")
	}
	if post := c.spec.PostRender; post != nil {
		post.Hooks = hookPolicy(hr.Spec.PostRenderStrategy, r.Release)
	}
	if err := m.fluxSource(ctx, hr, c, r); err != nil {
		return err
	}
	for _, note := range notes {
		m.note(c.origin, "%s", note)
	}
	if merged, err := m.mergeValues(ctx, c); err != nil {
		m.note(c.origin, "its values cannot be compared with those that run: %v", err)
	} else if keys := differingKeys(merged, r.values); keys != nil {
		m.note(c.origin, "it will be upgraded, since its values differ from those that run under %s. A targetPath here gives a string, and lies below inline values", kube.JoinFirstFew(keys, ", "))
	}
	if stored != c.release {
		name := fmt.Sprintf("sh.helm.release.v1.%s.v%d", stored.Name, r.revision)
		record := m.emit("v1", "Secret", c.release.Namespace, name, "data", map[string][]byte{"release": r.payload})
		record["type"] = "helm.sh/release.v1"
		record["metadata"].(map[string]any)["labels"] = labels.Merge(r.labels, labels.Set{"owner": "helm", "name": stored.Name, "status": "deployed", "version": fmt.Sprint(r.revision)})
		m.note(c.origin, "Flux keeps its Helm record in %s, so the output has a copy for %s: apply the Secret %s once, and keep it out of Git", stored.Namespace, c.release.Namespace, name)
	}
	m.candidates = append(m.candidates, c)
	return nil
}

// hookPolicy says whether Flux post-renders a release's hooks, or "" if that is the default of its Helm.
//
// Flux's own default depends on its version and on a feature gate. The hooks
// show it, since Flux labels all that it post-renders.
func hookPolicy(strategy string, r *helm.Release) api.HookPolicy {
	hooks := r.AllHooks()
	include := strategy != "nohooks"
	if strategy == "" {
		include = len(hooks) == 0 && r.HelmVersion() == api.Helm4 ||
			slices.ContainsFunc(hooks, func(h helm.Hook) bool { return strings.Contains(h.Manifest(), helm.FluxLabel) })
	}
	switch include {
	case helm.PostRendersHooks(&api.PostRender{}, r.HelmVersion()):
		return ""
	case true:
		return api.HooksInclude
	}
	return api.HooksSkip
}

// mergeValues gives the values that the service config will have.
func (m *importer) mergeValues(ctx context.Context, c *candidate) (map[string]any, error) {
	merged := map[string]any{}
	for _, source := range c.spec.ValuesFrom {
		var secret corev1.Secret
		var configMap corev1.ConfigMap
		var into client.Object = &configMap
		if source.Kind == "Secret" {
			into = &secret
		}
		if err := m.kube.Get(ctx, client.ObjectKey{Namespace: source.Namespace, Name: source.Name}, into); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		key := cmp.Or(source.Key, "values.yaml")
		content := cmp.Or(string(secret.Data[key]), configMap.Data[key])
		var layer map[string]any
		var err error
		if source.TargetPath == "" {
			layer, err = values.FromYAML([]byte(content))
		} else if content != "" {
			err = values.Set(merged, source.TargetPath, content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", source.Kind, source.Name, err)
		}
		values.Overlay(merged, layer)
	}
	values.Overlay(merged, c.values)
	return merged, nil
}

func differingKeys(a, b map[string]any) (keys []string) {
	for _, side := range []map[string]any{a, b} {
		for key := range side {
			if !bytes.Equal(values.Canonical(map[string]any{key: a[key]}), values.Canonical(map[string]any{key: b[key]})) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

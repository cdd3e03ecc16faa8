package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// source is the object of a valuesFrom entry.
type source struct {
	ref kube.Ref
	// version is empty, and data nil, if the object does not exist.
	version string
	data    map[string][]byte
}

// readSources returns the objects of spec.valuesFrom, and a digest of their versions.
func (e *executor) readSources(ctx context.Context, ssc *api.ShturvalServiceConfig) ([]source, string, error) {
	if len(ssc.Spec.ValuesFrom) == 0 {
		return nil, "", nil
	}
	sources, versions := make([]source, len(ssc.Spec.ValuesFrom)), make([]string, len(ssc.Spec.ValuesFrom))
	for i, entry := range ssc.Spec.ValuesFrom {
		s := source{ref: serviceconfig.SourceRef(ssc, entry), data: map[string][]byte{}}
		key := client.ObjectKey{Namespace: s.ref.Namespace, Name: s.ref.Name}
		var meta metav1.ObjectMeta
		var err error
		if entry.Kind == "Secret" {
			var secret corev1.Secret
			err = e.Kube.Get(ctx, key, &secret)
			meta, s.data = secret.ObjectMeta, secret.Data
		} else {
			var configMap corev1.ConfigMap
			err = e.Kube.Get(ctx, key, &configMap)
			meta = configMap.ObjectMeta
			maps.Copy(s.data, configMap.BinaryData)
			for name, text := range configMap.Data {
				s.data[name] = []byte(text)
			}
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, "", fmt.Errorf("spec.valuesFrom[%d]: read %s: %w", i, s.ref, err)
		}
		s.version = meta.ResourceVersion
		sources[i], versions[i] = s, s.version
	}
	return sources, digest.Of(versions...), nil
}

// readValues merges spec.valuesFrom and the applied values. It notes the values
// from Secrets, so that the pass's messages mask them.
func (p *pass) readValues(ctx context.Context) (merged map[string]any, versions string, err error) {
	sources, versions, err := p.readSources(ctx, p.ssc)
	if err != nil {
		return nil, "", err
	}
	merged = map[string]any{}
	for i, entry := range p.ssc.Spec.ValuesFrom {
		if err := mergeSource(ctx, merged, entry, sources[i]); err != nil {
			return nil, "", fmt.Errorf("spec.valuesFrom[%d]: %w", i, err)
		}
	}
	applied, err := serviceconfig.Values(p.ssc.Status.AppliedCustomValues)
	if err != nil {
		return nil, "", fmt.Errorf("status.appliedCustomValues: %w", err)
	}
	values.Overlay(merged, applied)
	return merged, versions, nil
}

func mergeSource(ctx context.Context, merged map[string]any, entry api.ValuesSource, s source) error {
	key := cmp.Or(entry.Key, "values.yaml")
	content, found := s.data[key]
	note := func(text string) {
		if entry.Kind == "Secret" {
			redact.Note(ctx, text)
		}
	}
	switch {
	case !found && entry.Optional:
		return nil
	case s.version == "":
		return fmt.Errorf("there is no %s; create it, or mark the entry optional", s.ref)
	case !found:
		return fmt.Errorf("%s has no key %q; add it, or correct the entry's key", s.ref, key)
	case entry.TargetPath != "":
		note(string(content))
		if err := values.Set(merged, entry.TargetPath, string(content)); err != nil {
			return fmt.Errorf("targetPath %q: %w", entry.TargetPath, err)
		}
		return nil
	}
	layer, err := values.FromYAML(content)
	if err != nil {
		return fmt.Errorf("key %q of %s: %w; correct it, or set targetPath to use it as one string", key, s.ref, err)
	}
	values.Strings(layer, note)
	values.Overlay(merged, layer)
	return nil
}

// noteStoredSecrets masks what a stored revision may have had from a Secret:
// whatever is not among today's public values.
func (p *pass) noteStoredSecrets(ctx context.Context, stored map[string]any) {
	if !slices.ContainsFunc(p.ssc.Spec.ValuesFrom, func(s api.ValuesSource) bool { return s.Kind == "Secret" }) {
		return
	}
	public := map[string]bool{}
	applied, _ := serviceconfig.Values(p.ssc.Status.AppliedCustomValues) // without them, more is masked
	values.Strings(applied, func(text string) { public[text] = true })
	values.Strings(stored, func(text string) {
		if !public[text] {
			redact.Note(ctx, text)
		}
	})
}

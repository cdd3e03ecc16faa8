package importer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// fluxRepository is a HelmRepository's spec, or an OCIRepository's.
type fluxRepository struct {
	URL, Interval, Provider, ServiceAccountName string

	Insecure, PassCredentials bool
	SecretRef, CertSecretRef  fluxRef
	Ref                       struct{ Tag, SemVer, Digest string }
	Verify                    *fluxVerify
	ProxySecretRef            any
}

// pin is the digest that an OCIRepository follows, or "". For Flux a digest goes before a range, and a range before a tag.
func (r fluxRepository) pin() string {
	if _, afterTag, _ := strings.Cut(r.Ref.Tag, "@"); r.Ref.Digest == "" && r.Ref.SemVer == "" {
		return afterTag
	}
	return r.Ref.Digest
}

// readSource reads the spec of an object of Flux's source API.
func (m *importer) readSource(ctx context.Context, ref fluxRef, spec any) error {
	object := kube.Ref{GroupVersionKind: schema.GroupVersionKind{Group: "source.toolkit.fluxcd.io", Version: "v1", Kind: ref.Kind}, Namespace: ref.Namespace, Name: ref.Name}
	live, err := m.kube.Read(ctx, object)
	if err != nil {
		return err
	}
	if live == nil {
		return fmt.Errorf("there is no %s; restore it", object)
	}
	fields, _ := live.Object["spec"].(map[string]any)
	return convert(fields, spec)
}

// fluxSource gives a candidate its repository.
func (m *importer) fluxSource(ctx context.Context, hr *helmRelease, c *candidate, r *running) error {
	chart, ref := hr.Spec.Chart.Spec, hr.Spec.ChartRef
	ref.Namespace = cmp.Or(ref.Namespace, hr.Metadata.Namespace)
	if ref.Kind == "HelmChart" {
		if err := m.readSource(ctx, ref, &chart); err != nil {
			return err
		}
	}
	if ref.Kind != "OCIRepository" {
		ref = fluxRef{chart.SourceRef.Kind, chart.SourceRef.Name, cmp.Or(chart.SourceRef.Namespace, ref.Namespace)}
	}
	if ref.Kind != "OCIRepository" && ref.Kind != "HelmRepository" && ref.Kind != "GitRepository" {
		return fmt.Errorf("its chart comes from a %s, which has no counterpart; publish it to a Helm repository or a registry", cmp.Or(ref.Kind, hr.Spec.ChartRef.Kind))
	}
	if len(chart.ValuesFiles) > 0 {
		return fmt.Errorf("its chart's valuesFiles have no counterpart; move their content to spec.values")
	}
	if ref.Kind == "GitRepository" {
		return m.fluxGit(ctx, ref, chart.Chart, c, r)
	}
	var from fluxRepository
	if err := m.readSource(ctx, ref, &from); err != nil {
		return err
	}

	spec := api.RepoConfigSpec{URL: strings.TrimRight(from.URL, "/"), PlainHTTP: from.Insecure, Interval: api.Duration(from.Interval)}
	if ref.Kind == "OCIRepository" {
		spec.URL, chart.Chart = path.Split(spec.URL)
		spec.URL, chart.Version = strings.TrimRight(spec.URL, "/"), cmp.Or(from.Ref.SemVer, from.Ref.Tag, c.spec.Version)
	}
	if chart.Chart != c.spec.Chart {
		return fmt.Errorf("its source names the chart %s, and the release runs %s; publish it under its own name", chart.Chart, c.spec.Chart)
	}
	if pin := from.pin(); pin != "" {
		c.spec.Version += "@" + pin
	} else if chart.Version != c.spec.Version {
		m.note(c.origin, "spec.version is the running %s, so that nothing moves; Flux followed %q", c.spec.Version, cmp.Or(chart.Version, "*"))
	}
	if name := cmp.Or(from.SecretRef.Name, from.CertSecretRef.Name); name != "" {
		spec.SecretRef = &api.SecretReference{Namespace: ref.Namespace, Name: name}
		if certs := from.CertSecretRef.Name; certs != "" && certs != name {
			m.note(c.origin, "a repository has one Secret; copy the keys of %s/%s into %s", ref.Namespace, certs, name)
		}
	}
	spec.Verify = m.verification(c.origin, cmp.Or(from.Verify, chart.Verify), ref)
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"provider", from.Provider != "" && from.Provider != "generic"}, {"serviceAccountName", from.ServiceAccountName != ""},
		{"passCredentials", from.PassCredentials}, {"proxySecretRef", from.ProxySecretRef != nil},
	} {
		if field.set {
			m.note(c.origin, "no counterpart for %s of its %s %s", field.name, ref.Kind, ref.Name)
		}
	}

	for _, known := range m.repos {
		if strings.TrimRight(known.Spec.URL, "/") == spec.URL && known.Spec.PlainHTTP == spec.PlainHTTP && reflect.DeepEqual(known.Spec.SecretRef, spec.SecretRef) &&
			reflect.DeepEqual(known.Spec.Verify, spec.Verify) {
			c.spec.RepoName = known.Name
			return nil
		}
	}
	c.spec.RepoName = m.addRepo(ref.Name, spec, nil)
	return nil
}

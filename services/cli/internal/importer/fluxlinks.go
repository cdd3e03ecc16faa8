package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// helmReleasesIn names the HelmReleases of a manifest.
func helmReleasesIn(manifest string) (names []string) {
	objects, _ := kube.Decode(manifest) // Helm has deployed it
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() == helmReleaseKind.GroupKind() {
			names = append(names, obj.GetName())
		}
	}
	return names
}

// restorerOf names the service config that would undo the deletion of a HelmRelease, or returns "".
func (m *importer) restorerOf(hr *helmRelease) string {
	owner := hr.Metadata.Annotations
	ssc := m.configOf(api.ReleaseReference{Name: owner["meta.helm.sh/release-name"], Namespace: owner["meta.helm.sh/release-namespace"]})
	if ssc == nil || ssc.Status.AppliedMode == api.ModeManual {
		return ""
	}
	return ssc.Name
}

// findDependencies looks for the service configs of dependencies that have moved in before.
func (m *importer) findDependencies(ctx context.Context, helmReleases dynamic.NamespaceableResourceInterface) error {
	for _, c := range m.candidates {
		for _, need := range c.needs {
			namespace, name, _ := strings.Cut(need, "/")
			if name == "" || m.names[need] != "" || slices.ContainsFunc(m.candidates, func(c *candidate) bool { return c.origin == need }) {
				continue
			}
			obj, err := helmReleases.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
			switch {
			case err == nil:
				hr, _ := parseHelmRelease(obj.Object) // what fits is enough to name the release
				if ssc := m.configOf(hr.release()); ssc != nil {
					m.names[need] = ssc.Name
				}
			case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
				if m.names[need] = m.successorOf(namespace, name); m.names[need] != "" {
					m.note(c.origin, "the HelmRelease %s is gone or cannot be read, so spec.dependency names %s, whose release has its name", need, m.names[need])
				}
			default:
				return fmt.Errorf("read the HelmRelease %s, which spec.dependsOn of %s names: %w", need, c.origin, err)
			}
		}
	}
	return nil
}

// successorOf names the one service config whose release has a name that Flux gives a HelmRelease's, or returns "".
func (m *importer) successorOf(namespace, name string) string {
	if ssc := m.configOf(api.ReleaseReference{Namespace: namespace, Name: name}); ssc != nil {
		return ssc.Name
	}
	var targeted []string
	for i := range m.configs {
		// With a targetNamespace, Flux puts that in front.
		if release := serviceconfig.WantedRelease(&m.configs[i]); release.Name == release.Namespace+"-"+name {
			targeted = append(targeted, m.configs[i].Name)
		}
	}
	if len(targeted) != 1 {
		return ""
	}
	return targeted[0]
}

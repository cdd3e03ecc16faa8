package helm

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// FluxLabel is on every object that Flux has post-rendered.
const FluxLabel = "helm.toolkit.fluxcd.io/name"

var fluxDigest = regexp.MustCompile(`\+[0-9a-f]{12}$`)

// WithoutFluxDigest is a chart's own version. Flux adds the start of the digest to one from an OCIRepository.
func WithoutFluxDigest(version string) string { return fluxDigest.ReplaceAllString(version, "") }

// DropFluxLabels removes the labels that Flux adds to every object of a release.
func DropFluxLabels(obj *unstructured.Unstructured) {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	delete(labels, FluxLabel)
	delete(labels, "helm.toolkit.fluxcd.io/namespace")
	if len(labels) == 0 {
		delete(metadata, "labels")
	}
}

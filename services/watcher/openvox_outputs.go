package watcher

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
)

// asRenderedFor reports whether an object is an output of the named Config, just as config-renderer wrote it.
func asRenderedFor(obj metav1.Object, kind, name string) bool {
	owner := metav1.GetControllerOfNoCopy(obj)
	return owner != nil && owner.Kind == kind && owner.Name == name && onlyWrittenBy(obj, "config-renderer") && openvox.Untouched(obj)
}

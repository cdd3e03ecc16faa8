package apply

import (
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Expected is what others will have brought by the time of an operation. The server cannot judge what needs it.
type Expected struct {
	// Kinds are those whose CRDs are created or changed.
	Kinds      kube.Kinds
	Namespaces map[string]bool
}

// NewExpected returns an empty one that can be added to.
func NewExpected() Expected { return Expected{kube.Kinds{}, map[string]bool{}} }

// Add takes in all that another expects.
func (e Expected) Add(other Expected) {
	maps.Copy(e.Kinds, other.Kinds)
	maps.Copy(e.Namespaces, other.Namespaces)
}

// AddEffects takes in what a preview writes.
func (e Expected) AddEffects(effects []Effect) {
	for _, effect := range effects {
		if obj := effect.After; obj != nil {
			maps.Copy(e.Kinds, kube.KindsOf([]Object{obj}))
			if obj.GetAPIVersion() == "v1" && obj.GetKind() == "Namespace" {
				e.Namespaces[obj.GetName()] = true
			}
		}
	}
}

// hasNamespaceOf reports whether a refusal is for the lack of an expected namespace.
func (e Expected) hasNamespaceOf(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(refusal) {
		return false
	}
	missing := refusal.Status().Details
	return missing != nil && missing.Kind == kube.Namespaces.Resource && e.Namespaces[missing.Name]
}

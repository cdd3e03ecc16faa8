package secretsgenerator

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

// leftByCloudControl reports whether the live Secret is adopted unasked. The Cloud Control
// Operator leaves no documented mark, so the names of both the definition and the Secret
// must be in its style, or else any definition could take any Secret of its namespace.
func (f facts) leftByCloudControl() bool {
	if !f.byName || f.live == nil || definition.OwnerOf(f.live).Name != "" || definition.GrantsAccess(f.live.Type) {
		return false
	}
	// That operator has no custom resources. One that controls the Secret, such as an ExternalSecret, still writes it.
	if owner := metav1.GetControllerOfNoCopy(f.live); owner != nil && owner.APIVersion != "v1" && owner.APIVersion != "apps/v1" {
		return false
	}
	return strings.HasSuffix(f.live.Name, secretdef.Suffix) || definition.Tied(f.live, f.configMap)
}

package openvox

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// KindServer is the resource that runs a Config's Pods. wheelhouse does not
// implement it, and only works out what one would take from its Config.
const KindServer = "Server"

// Pod is what a Config decides about a server Pod, beyond its files.
type Pod struct {
	Image                  Image
	Code                   []CodeMount
	ReadOnlyRootFilesystem bool
}

type serverSpec struct {
	Image  v1alpha1.ImageSpec  `json:"image"`
	Code   []v1alpha1.CodeSpec `json:"code"`
	Server *bool               `json:"server"`
}

// Pod resolves the image and the code of a Pod of this Config, under server if
// that is not nil, and under a last override of the image. A Server's code
// replaces the Config's, and one that is only a CA mounts none. The error is
// always a *Refusal.
func (r *Rendered) Pod(server *unstructured.Unstructured, override v1alpha1.ImageSpec) (Pod, error) {
	var (
		found problems
		spec  serverSpec
		at    = found.in(Ref{KindServer, "override"}).child("spec")
	)
	checkImage(at.child("image"), override)
	if server != nil {
		at = found.in(refTo(server)).child("spec")
		if _, ok := at.decode(server, &spec); !ok {
			return Pod{}, found.refusal()
		}
		checkImage(at.child("image"), spec.Image)
	}
	if len(spec.Code) == 0 {
		spec.Code = r.spec.Code
	}
	code := codeMounts(at.child("code"), spec.Code, environmentPath(r.spec))
	if !ptr.Deref(spec.Server, true) {
		code = nil
	}
	return Pod{
		Image:                  resolveImage(overlay(overlay(r.spec.Image, spec.Image), override), code),
		Code:                   code,
		ReadOnlyRootFilesystem: ptr.Deref(r.spec.ReadOnlyRootFilesystem, true),
	}, found.refusal()
}

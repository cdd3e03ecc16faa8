package serviceconfig

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Admission notes who made a write, as "STAMP USER". The stamp identifies that
// write, so a note that outlives it while admission is down is not believed.
const (
	// AnnotationEditedBy is on a service config or a patch, with its generation as the stamp.
	AnnotationEditedBy = "wheelhouse.dev/edited-by"
	// AnnotationRequestedBy is on a service config, with its RequestStamp.
	AnnotationRequestedBy = "wheelhouse.dev/requested-by"
)

// RequestStamp identifies the requests that a service config carries.
func RequestStamp(ssc *api.ShturvalServiceConfig) string {
	return digest.Of(fmt.Sprint(RequestsOf(ssc)))[:8]
}

// EditedBy is the user who last changed the spec of a service config or a patch, or else the field manager.
func EditedBy(obj metav1.Object) string {
	return cmp.Or(notedUser(obj, AnnotationEditedBy, fmt.Sprint(obj.GetGeneration())), kube.ManagerOf(obj, "spec"))
}

// RequestedBy is the user who set one of the annotations of Requests, or else the field manager.
func RequestedBy(ssc *api.ShturvalServiceConfig, annotation string) string {
	return cmp.Or(notedUser(ssc, AnnotationRequestedBy, RequestStamp(ssc)), kube.ManagerOf(ssc, "metadata", "annotations", annotation))
}

func notedUser(obj metav1.Object, annotation, stamp string) string {
	if user, current := strings.CutPrefix(obj.GetAnnotations()[annotation], stamp+" "); current {
		return user
	}
	return ""
}

package admission

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// written is a service config or a patch. Its spec stays untyped, since the
// API server raises the generation for any difference, even an empty list.
type written struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              any `json:"spec"`
}

// asConfig is for what reads a service config's annotations.
func (w *written) asConfig() *api.ShturvalServiceConfig {
	return &api.ShturvalServiceConfig{ObjectMeta: w.ObjectMeta}
}

// noteAuthor notes who changes a spec or a request. What the write itself says of the notes does not count.
func noteAuthor(request *admissionv1.AdmissionRequest) answer {
	old, now := decode[written](request.OldObject.Raw), decode[written](request.Object.Raw)
	if now == nil {
		return answer{}
	}
	if old == nil {
		old = &written{}
	}
	user := kube.Printable(request.UserInfo.Username)
	notes := map[string]string{serviceconfig.AnnotationEditedBy: editNote(old, now, user), serviceconfig.AnnotationRequestedBy: ""}
	if request.Kind.Kind == api.KindServiceConfig {
		notes[serviceconfig.AnnotationRequestedBy] = requestNote(old.asConfig(), now.asConfig(), user)
	}

	annotations := map[string]string{}
	maps.Copy(annotations, now.Annotations)
	for key, note := range notes {
		if annotations[key] = note; note == "" {
			delete(annotations, key)
		}
	}
	if maps.Equal(annotations, now.Annotations) {
		return answer{}
	}
	return answer{patch: []kube.PatchOp{{Op: "add", Path: "/metadata/annotations", Value: annotations}}}
}

func editNote(old, now *written, user string) string {
	if reflect.DeepEqual(old.Spec, now.Spec) {
		return old.Annotations[serviceconfig.AnnotationEditedBy]
	}
	// The server raises the generation after admission.
	return fmt.Sprint(old.Generation+1, " ", user)
}

func requestNote(old, now *api.ShturvalServiceConfig, user string) string {
	was, is, note := serviceconfig.RequestsOf(old), serviceconfig.RequestsOf(now), old.Annotations[serviceconfig.AnnotationRequestedBy]
	asksMore := is.Suspended && (!was.Suspended || is.Reason != was.Reason) ||
		is.Rollback != "" && is.Rollback != was.Rollback || is.Abort != "" && is.Abort != was.Abort
	switch {
	case is == was:
		return note
	case is == serviceconfig.Requests{}:
		return ""
	case !asksMore:
		// Whoever ends one request has not made those that remain.
		var known bool
		if user, known = strings.CutPrefix(note, serviceconfig.RequestStamp(old)+" "); !known {
			return ""
		}
	}
	return serviceconfig.RequestStamp(now) + " " + user
}

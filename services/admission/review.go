package admission

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// maxReview allows for two objects of the largest size that the API server takes.
const maxReview = 8 << 20

// answer is what a webhook says to one write.
type answer struct {
	refusals, warnings []string
	patch              []kube.PatchOp
}

// webhook decides about a write that changes a spec. old is nil for a creation.
type webhook func(ctx context.Context, old, ssc *api.ShturvalServiceConfig) answer

func (decide webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reviewer(func(request *admissionv1.AdmissionRequest) answer {
		// What does not fit the type is for the CRD's schema to refuse.
		old, ssc := decode[api.ShturvalServiceConfig](request.OldObject.Raw), decode[api.ShturvalServiceConfig](request.Object.Raw)
		if ssc == nil || old != nil && equality.Semantic.DeepEqual(old.Spec, ssc.Spec) {
			return answer{}
		}
		return decide(r.Context(), old, ssc)
	}).ServeHTTP(w, r)
}

// reviewer decides about any write.
type reviewer func(*admissionv1.AdmissionRequest) answer

func (decide reviewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "send an AdmissionReview with a request", http.StatusBadRequest)
		return
	}
	said := decide(review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: len(said.refusals) == 0}
	for _, warning := range said.warnings {
		response.Warnings = append(response.Warnings, kube.Printable(warning))
	}
	if !response.Allowed {
		response.Result = &metav1.Status{
			Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
			Message: kube.Printable("service config " + review.Request.Name + ": " + strings.Join(said.refusals, ". Also, ")),
		}
	}
	if len(said.patch) > 0 {
		response.Patch, _ = json.Marshal(said.patch) // it holds only text
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // the caller may be gone
}

func decode[T any](raw []byte) (object *T) {
	if json.Unmarshal(raw, &object) != nil {
		return nil
	}
	return object
}

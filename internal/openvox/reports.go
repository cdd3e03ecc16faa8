package openvox

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

const eventReportsFailed = "ReportWebhookRenderFailed"

// reportSecret returns the Secret for the webhook report processor, if it has
// any endpoint.
func (r *render) reportSecret() []Output {
	if len(r.processors) == 0 {
		return nil
	}
	var endpoints conffile.List
	for _, obj := range r.processors {
		endpoints = append(endpoints, r.reportEndpoint(obj))
	}
	return secretOf(reportRef(r.config.GetName()), "report-webhook.yaml", conffile.Of("endpoints", endpoints), r.processors...)
}

func (r *render) reportEndpoint(obj *unstructured.Unstructured) conffile.Object {
	var spec v1alpha1.ReportProcessorSpec
	at := r.in(refTo(obj)).child("spec").raising(eventReportsFailed)
	if _, ok := at.decode(obj, &spec); !ok {
		return nil
	}
	doc := conffile.Of("name", obj.GetName())
	if spec.Processor != "" {
		doc = doc.With("processor", at.child("processor").oneOf(spec.Processor, "puppetdb"))
	}
	doc = doc.With("url", r.endpointURL(at.child("url"), spec.URL)).
		With("timeoutSeconds", at.child("timeoutSeconds").atLeast(ptr.Deref(spec.TimeoutSeconds, 30), 0))
	doc = r.withAuth(doc, at.child("auth"), spec.Auth).With("ssl", clientTLS)

	var headers conffile.List
	for i, header := range spec.Headers {
		entry := at.child("headers").index(i)
		headers = append(headers, conffile.Of("name", entry.child("name").header(header.Name)).With("value", r.headerValue(entry, header)))
	}
	if len(headers) > 0 {
		doc = doc.With("headers", headers)
	}
	return doc
}

func (r *render) headerValue(at field, header v1alpha1.Header) any {
	switch from := header.ValueFrom; {
	case from == nil:
		return r.inline(at.child("value"), header.Value)
	case header.Value != "":
		at.invalid("set only one of value and valueFrom")
	case (from.SecretKeyRef == nil) == (from.ConfigMapKeyRef == nil):
		at.child("valueFrom").invalid("set exactly one of secretKeyRef and configMapKeyRef")
	case from.SecretKeyRef != nil:
		return r.resolve(at.child("valueFrom.secretKeyRef"), KindSecret, *from.SecretKeyRef, false)
	default:
		return r.resolve(at.child("valueFrom.configMapKeyRef"), KindConfigMap, *from.ConfigMapKeyRef, false)
	}
	return ""
}

package openvox

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

const eventENCFailed = "ENCRenderFailed"

// encSecret returns the Secret for openvox-enc, if that program runs.
func (r *render) encSecret() []Output {
	if r.spec.NodeClassifierRef == "" || r.spec.Puppet.ExternalNodesCommand != "" {
		return nil
	}
	ref := Ref{v1alpha1.KindNodeClassifier, r.spec.NodeClassifierRef}
	obj := r.lookUp(r.at.child("nodeClassifierRef").raising(eventENCFailed), ref)
	if obj == nil {
		return nil
	}
	var spec v1alpha1.NodeClassifierSpec
	at := r.in(ref).child("spec").raising(eventENCFailed)
	if _, ok := at.decode(obj, &spec); !ok {
		return nil
	}
	if spec.Request == nil {
		at.child("request").invalid("is required; write {} for the defaults")
	}
	if spec.Response == nil {
		at.child("response").invalid("is required; write {} for the defaults")
	}
	if spec.Request == nil || spec.Response == nil {
		return nil
	}

	path := ptr.Deref(spec.Request.Path, "/node/{certname}")
	if strings.HasPrefix(path, "/") {
		spec.URL = strings.TrimRight(spec.URL, "/")
	}
	method := at.child("request.method").oneOf(ptr.Deref(spec.Request.Method, "GET"), "GET", "POST")
	doc := conffile.Of("url", r.endpointURL(at.child("url"), spec.URL)).With("method", method).With("path", path)
	if body := spec.Request.Body; body != "" {
		if method != "POST" {
			at.child("request.body").invalid("needs method POST; set that, or remove the body")
		}
		doc = doc.With("body", at.child("request.body").oneOf(body, "facts", "certname"))
	}
	doc = doc.With("responseFormat", at.child("response.format").oneOf(ptr.Deref(spec.Response.Format, "yaml"), "yaml", "json")).
		With("timeoutSeconds", at.child("timeoutSeconds").atLeast(ptr.Deref(spec.TimeoutSeconds, 10), 0))
	doc = r.withAuth(doc, at.child("auth"), spec.Auth)
	if spec.Cache.Enabled {
		doc = doc.With("cache", conffile.Of("enabled", true).
			With("directory", ptr.Deref(spec.Cache.Directory, "/var/cache/openvox-enc")))
	}
	return secretOf(encRef(r.config.GetName()), "enc.yaml", doc.With("ssl", clientTLS), obj)
}

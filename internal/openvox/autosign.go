package openvox

import (
	"net/netip"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

const eventAutosignFailed = "AutosignPolicyRenderFailed"

// autosignSecret returns the Secret for openvox-autosign, if that program
// runs. With no policy in it, the program signs nothing.
func (r *render) autosignSecret() []Output {
	ca := r.spec.AuthorityRef
	if ca == "" || r.spec.Puppet.AutosignCommand != "" {
		return nil
	}
	if (Ref{Name: ca}).valid() && !autosignRef(ca).valid() {
		r.at.child("authorityRef").invalid("is too long to be part of a Secret's name; use a CA with a shorter name")
	}
	var policies conffile.List
	for _, obj := range r.policies {
		policies = append(policies, r.signingPolicy(obj))
	}
	doc := conffile.Of("reservedCertnames", conffile.Strings(operatorCertname(ca))).With("policies", policies)
	return secretOf(autosignRef(ca), "autosign-policy.yaml", doc, r.policies...)
}

func (r *render) signingPolicy(obj *unstructured.Unstructured) conffile.Object {
	var spec v1alpha1.SigningPolicySpec
	at := r.in(refTo(obj)).child("spec").raising(eventAutosignFailed)
	unknown, ok := at.decode(obj, &spec)
	if !ok {
		return nil
	}
	for _, f := range unknown {
		if f.path == "spec.pattern" {
			f.invalid("is now called certnames; rename it")
		} else {
			f.invalid("is not a known field, and ignoring it could widen the policy; correct or remove it")
		}
	}

	policy := conffile.Of("name", obj.GetName())
	if spec.Any {
		policy = policy.With("any", true)
	}
	addList := func(name string, list *v1alpha1.AllowList) {
		if list != nil {
			policy = policy.With(name, conffile.Of("allow", conffile.Strings(list.Allow...)))
		}
	}
	addList("certnames", spec.Certnames)
	addList("dnsAltNames", spec.DNSAltNames)
	addList("ipAltNames", spec.IPAltNames)
	addList("uriAltNames", spec.URIAltNames)
	addList("emailAltNames", spec.EmailAltNames)
	addList("extensions", spec.Extensions)
	if spec.IPAltNames != nil {
		for i, cidr := range spec.IPAltNames.Allow {
			if _, err := netip.ParsePrefix(cidr); err != nil {
				at.child("ipAltNames.allow").index(i).invalid("is %s; use a CIDR, such as 192.0.2.0/24 or 192.0.2.7/32", quote(cidr))
			}
		}
	}

	var attributes conffile.List
	for i, attribute := range spec.CSRAttributes {
		attributes = append(attributes, r.csrAttribute(at.child("csrAttributes").index(i), attribute))
	}
	if len(attributes) > 0 {
		policy = policy.With("csrAttributes", attributes)
	}
	return policy
}

// csrAttribute refuses an empty value: it is a password that anyone can guess.
func (r *render) csrAttribute(at field, attribute v1alpha1.CSRAttribute) conffile.Object {
	at.child("name").required(attribute.Name)
	doc := conffile.Of("name", attribute.Name)
	switch {
	case (attribute.Value == "") == (attribute.ValueFrom == nil):
		at.invalid("set exactly one of value and valueFrom")
		return doc
	case attribute.ValueFrom == nil:
		return doc.With("value", r.inline(at.child("value"), attribute.Value))
	default:
		return doc.With("value", r.resolve(at.child("valueFrom.secretKeyRef"), KindSecret, attribute.ValueFrom.SecretKeyRef, true))
	}
}

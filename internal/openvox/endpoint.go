package openvox

import (
	"net/url"
	"regexp"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

var (
	headerName = regexp.MustCompile("^[-!#$%&'*+.^`|~\\w]+$")
	clientTLS  = conffile.Of("certFile", certFile).With("keyFile", keyFile).With("caFile", caFile)
)

// endpointURL checks the address of a classifier or a report receiver. The
// message does not repeat a bad one, which may hold a password.
func (r *render) endpointURL(at field, address string) any {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		at.invalid("must be an http:// or https:// address")
		return ""
	}
	if parsed.User != nil {
		return r.inline(at, address)
	}
	return address
}

func (f field) header(name string) string {
	if !headerName.MatchString(name) {
		f.invalid("is %s; use an HTTP header name, such as X-Token", quote(name))
	}
	return name
}

// withAuth adds the flat, resolved form of auth to doc, if auth sets anything.
func (r *render) withAuth(doc conffile.Object, at field, auth *v1alpha1.Auth) conffile.Object {
	if auth == nil {
		return doc
	}
	var ways []conffile.Object
	if auth.MTLS {
		ways = append(ways, conffile.Of("type", "mtls"))
	}
	if token := auth.Token; token != nil {
		ways = append(ways, conffile.Of("type", "token").
			With("header", at.child("token.header").header(token.Header)).
			With("token", r.resolve(at.child("token.secretKeyRef"), KindSecret, token.SecretKeyRef, false)))
	}
	if bearer := auth.Bearer; bearer != nil {
		ways = append(ways, conffile.Of("type", "bearer").
			With("token", r.resolve(at.child("bearer.secretKeyRef"), KindSecret, bearer.SecretKeyRef, false)))
	}
	if auth.Basic != nil {
		secret := auth.Basic.SecretRef
		value := func(key string) any {
			return r.resolve(at.child("basic.secretRef"), KindSecret, v1alpha1.KeyRef{Name: secret.Name, Key: key}, false)
		}
		ways = append(ways, conffile.Of("type", "basic").
			With("username", value(ptr.Deref(secret.UsernameKey, "username"))).
			With("password", value(ptr.Deref(secret.PasswordKey, "password"))))
	}
	if len(ways) == 0 {
		return doc
	}
	if len(ways) > 1 {
		at.invalid("set at most one of mtls, token, bearer and basic")
	}
	return doc.With("auth", ways[0])
}

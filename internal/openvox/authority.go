package openvox

import (
	"math"
	"regexp"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

var (
	duration      = regexp.MustCompile(`^(\d+)([smhdy]?)$`)
	secondsInUnit = map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
)

// authority is what the files take from a Config's CA. Without a CA, it holds
// the default settings alone.
type authority struct {
	settings conffile.Object // the body of ca.conf
	ttl      int64           // in seconds
	operator string          // a certname with admin rights, if the CA is internal
}

func (r *render) authority() authority {
	var (
		ca   authority
		spec v1alpha1.CertificateAuthoritySpec
		ref  = Ref{v1alpha1.KindCertificateAuthority, r.spec.AuthorityRef}
		at   = r.in(ref).child("spec")
	)
	if ref.Name != "" {
		if obj := r.lookUp(r.at.child("authorityRef"), ref); obj != nil {
			if _, ok := at.decode(obj, &spec); !ok {
				return ca
			}
		}
		ca.ttl = seconds(at.child("ttl"), ptr.Deref(spec.TTL, "5y"))
		if spec.External == nil {
			ca.operator = operatorCertname(ref.Name)
		}
	}
	renewal := ptr.Deref(spec.AutoRenewalCertTTL, "90d")
	if m := duration.FindStringSubmatch(renewal); m == nil || m[2] == "" {
		at.child("autoRenewalCertTTL").invalid("is %s; use a whole number with a unit s, m, h, d or y, such as 90d", quote(renewal))
	} else {
		seconds(at.child("autoRenewalCertTTL"), renewal)
	}
	ca.settings = conffile.Of("allow-subject-alt-names", ptr.Deref(spec.AllowSubjectAltNames, true)).
		With("allow-authorization-extensions", ptr.Deref(spec.AllowAuthorizationExtensions, true)).
		With("enable-infra-crl", ptr.Deref(spec.EnableInfraCRL, true)).
		With("allow-auto-renewal", ptr.Deref(spec.AllowAutoRenewal, true)).
		With("auto-renewal-cert-ttl", renewal)
	return ca
}

func operatorCertname(ca string) string { return ca + "-operator" }

func seconds(at field, value string) int64 {
	m := duration.FindStringSubmatch(value)
	if m == nil {
		at.invalid("is %s; use a whole number with an optional unit s, m, h, d or y, such as 5y", quote(value))
		return 0
	}
	count, err := strconv.ParseInt(m[1], 10, 64)
	if err != nil || count > math.MaxInt64/secondsInUnit[m[2]] {
		at.invalid("is too long to count in seconds; use a shorter time")
		return 0
	}
	return count * secondsInUnit[m[2]]
}

// caServices returns the list of services that makes a server a CA, or not.
func caServices(service string) string {
	return "puppetlabs.services.ca." + service + "/" + service + "\n" +
		"puppetlabs.trapperkeeper.services.watcher.filesystem-watch-service/filesystem-watch-service\n"
}

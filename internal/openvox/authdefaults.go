package openvox

import "github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"

// rule is one rule of auth.conf.
type rule struct {
	name      string
	matchType string
	path      string
	methods   []string // none means any
	who       conffile.Object
}

const (
	byPrefix = "path"
	byRegex  = "regex"

	defaultOrder int32 = 500
	lastOrder    int32 = 999
)

var (
	unauthenticated = conffile.Of("allow-unauthenticated", true)
	denyAll         = rule{"puppetlabs deny all", byPrefix, "/", nil, conffile.Of("deny", "*")}
)

// builtinRules returns the rules at the default order: those of OpenVox
// Server 9, and one for flushing the environment cache.
func builtinRules(ca authority) []rule {
	cliAuth := conffile.Of("extensions", conffile.Of("pp_cli_auth", "true"))
	admin := conffile.Of("allow", cliAuth)
	if ca.operator != "" {
		admin = conffile.Of("allow", conffile.List{cliAuth, ca.operator})
	}
	var (
		anyCert  = conffile.Of("allow", "*")
		sameNode = conffile.Of("allow", "$1")
		get      = []string{"get"}
		put      = []string{"put"}
		post     = []string{"post"}
		getPost  = []string{"get", "post"}
	)
	return []rule{
		{"puppetlabs v3 catalog from agents", byRegex, `^/puppet/v3/catalog/([^/]+)$`, getPost, sameNode},
		{"puppetlabs v4 catalog for services", byRegex, `^/puppet/v4/catalog/?$`, post, denyAll.who},
		{"puppetlabs certificate", byPrefix, "/puppet-ca/v1/certificate/", get, unauthenticated},
		{"puppetlabs crl", byPrefix, "/puppet-ca/v1/certificate_revocation_list/ca", get, unauthenticated},
		{"puppetlabs csr", byPrefix, "/puppet-ca/v1/certificate_request", []string{"get", "put"}, unauthenticated},
		{"puppetlabs certificate renewal", byPrefix, "/puppet-ca/v1/certificate_renewal", post, anyCert},
		{"puppetlabs cert status", byPrefix, "/puppet-ca/v1/certificate_status", []string{"get", "put", "delete"}, admin},
		{"puppetlabs CRL update", byRegex, `^/puppet-ca/v1/certificate_revocation_list$`, put, admin},
		{"puppetlabs cert statuses", byPrefix, "/puppet-ca/v1/certificate_statuses", get, admin},
		{"puppetlabs CA cert and CRL expirations", byPrefix, "/puppet-ca/v1/expirations", get, anyCert},
		{"puppetlabs cert clean", byPrefix, "/puppet-ca/v1/clean", put, admin},
		{"puppetlabs cert sign", byPrefix, "/puppet-ca/v1/sign", post, admin},
		{"puppetlabs cert sign all", byPrefix, "/puppet-ca/v1/sign/all", post, admin},
		{"puppetlabs status service - full", byPrefix, "/status/v1/services", get, unauthenticated},
		{"puppetlabs status service - simple", byPrefix, "/status/v1/simple", get, unauthenticated},
		{"puppetlabs environments", byPrefix, "/puppet/v3/environments", get, anyCert},
		{"puppetlabs environment cache", byPrefix, "/puppet-admin-api/v1/environment-cache", []string{"delete"}, admin},
		{"puppetlabs file bucket file", byPrefix, "/puppet/v3/file_bucket_file", []string{"head", "put"}, anyCert},
		{"puppetlabs file bucket file read", byPrefix, "/puppet/v3/file_bucket_file", getPost, admin},
		{"puppetlabs file content", byPrefix, "/puppet/v3/file_content", getPost, anyCert},
		{"puppetlabs file metadata", byPrefix, "/puppet/v3/file_metadata", getPost, anyCert},
		{"puppetlabs node", byRegex, `^/puppet/v3/node/([^/]+)$`, get, sameNode},
		{"puppetlabs report", byRegex, `^/puppet/v3/report/([^/]+)$`, put, sameNode},
		{"puppetlabs facts", byRegex, `^/puppet/v3/facts/([^/]+)$`, put, sameNode},
		{"puppetlabs static file content", byPrefix, "/puppet/v3/static_file_content", get, anyCert},
		{"puppet tasks information", byPrefix, "/puppet/v3/tasks", nil, anyCert},
	}
}

func (r rule) at(order int32) conffile.Object {
	match := conffile.Of("path", r.path).With("type", r.matchType)
	if len(r.methods) > 0 {
		match = match.With("method", conffile.Strings(r.methods...))
	}
	return append(conffile.Of("match-request", match), r.who...).With("sort-order", order).With("name", r.name)
}

// Package openvox turns an OpenVox Config into the objects that its servers
// mount.
//
// Gather reads what a Config needs, from a cluster or from files. Render does
// no I/O: it applies the defaults, checks every field that it uses, and gives
// either all outputs or a Refusal. Equal inputs give equal bytes. A Refusal
// names objects, fields and keys, and never holds a value from a Secret.
package openvox

// Where the server image keeps things.
const (
	confDir = "/etc/puppetlabs/puppet"
	codeDir = "/etc/puppetlabs/code"
	logDir  = "/var/log/puppetlabs"
	dataDir = "/opt/puppetlabs/server/data/puppetserver"
	rubyDir = "/opt/puppetlabs/puppet/lib/ruby"

	certFile = confDir + "/ssl/certs/puppet.pem"
	keyFile  = confDir + "/ssl/private_keys/puppet.pem"
	caFile   = confDir + "/ssl/certs/ca.pem"
)

// Package stekdef reads the definitions of TLS session ticket keys.
package stekdef

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
)

const (
	// Item is the ConfigMap's key.
	Item definition.Item = "stekdef"
	// AnnotationDue is when a Secret's next step is due, in RFC 3339.
	AnnotationDue = definition.Prefix + "next-step"

	maxKeep = 64
)

// Format is the server that reads the keys.
type Format string

// The formats.
const (
	Dnsdist       Format = "dnsdist"
	DnsdistGnuTLS Format = "dnsdist-gnutls"
	Nginx         Format = "nginx"
	HAProxy       Format = "haproxy"
)

// Set is the keys of one instance set.
type Set struct {
	// Name is that of the Secret.
	Name        string
	Format      Format
	RotateEvery time.Duration
	// Propagation is how long a new key only decrypts.
	Propagation time.Duration
	// Keep is the most keys that the Secret holds, a staged one included.
	Keep int
	// Source is the user's own Secret, which is mirrored in place of rotating.
	Source string
}

// From reads the definition in a ConfigMap.
func From(configMap *corev1.ConfigMap) ([]Set, error) {
	data, err := Item.In(configMap)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse reads a definition.
func Parse(data []byte) ([]Set, error) { return definition.ReadSecrets(Item, data, readSet) }

func readSet(n definition.Node) Set {
	fields := n.Record("format", "rotateEvery", "propagation", "keep", "stekSecret")
	s := Set{
		Name:        n.Key,
		Format:      definition.Choice(fields["format"], Dnsdist, Dnsdist, DnsdistGnuTLS, Nginx, HAProxy),
		RotateEvery: fields["rotateEvery"].Duration(12 * time.Hour),
		Propagation: fields["propagation"].Duration(3 * time.Minute),
		Keep:        fields["keep"].Int(5, 1, maxKeep),
	}
	// A chart with no value for it renders an empty string.
	if source := fields["stekSecret"]; source.Text() != "" {
		if s.Source = source.SecretName(); s.Source == s.Name {
			source.Fail("names the Secret that is written; give your own Secret another name")
		}
	}
	staged := s.Source == "" && s.Format != DnsdistGnuTLS
	switch {
	case s.Format == HAProxy && s.Keep < 3:
		fields["keep"].Fail("HAProxy needs 3 keys; raise it")
	case staged && s.Keep < 2:
		fields["keep"].Fail("must be 2 or more, to hold a staged key beside the one that encrypts")
	case staged && s.Propagation >= s.RotateEvery:
		fields["propagation"].Fail("%s is not shorter than rotateEvery, %s; lower it, or rotate less often", s.Propagation, s.RotateEvery)
	}
	return s
}

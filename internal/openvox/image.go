package openvox

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Image is the image that a server Pod runs.
type Image struct {
	Reference   string // repository:tag
	PullPolicy  corev1.PullPolicy
	PullSecrets []string
}

// overlay lays override over base, field by field. Pull secrets are replaced,
// not joined, so that credentials do not follow a Server to another registry.
func overlay(base, override v1alpha1.ImageSpec) v1alpha1.ImageSpec {
	base.Repository = cmp.Or(override.Repository, base.Repository)
	base.Tag = cmp.Or(override.Tag, base.Tag)
	base.PullPolicy = cmp.Or(override.PullPolicy, base.PullPolicy)
	if len(override.PullSecrets) > 0 {
		base.PullSecrets = override.PullSecrets
	}
	return base
}

// resolveImage applies the defaults, and adds the pull secrets of the code images.
func resolveImage(spec v1alpha1.ImageSpec, code []CodeMount) Image {
	image := Image{
		Reference:  cmp.Or(spec.Repository, v1alpha1.DefaultImageRepository) + ":" + cmp.Or(spec.Tag, v1alpha1.DefaultImageTag),
		PullPolicy: cmp.Or(spec.PullPolicy, corev1.PullIfNotPresent),
	}
	add := func(secret string) {
		if secret != "" && !slices.Contains(image.PullSecrets, secret) {
			image.PullSecrets = append(image.PullSecrets, secret)
		}
	}
	for _, secret := range spec.PullSecrets {
		add(secret.Name)
	}
	for _, mount := range code {
		if mount.Source.Image != "" {
			add(mount.Source.ImagePullSecret)
		}
	}
	return image
}

func checkImage(at field, image v1alpha1.ImageSpec) {
	at.child("repository").word(image.Repository)
	at.child("tag").word(image.Tag)
	at.child("pullPolicy").pullPolicy(image.PullPolicy)
	for i, secret := range image.PullSecrets {
		at.child("pullSecrets").index(i).child("name").word(secret.Name)
	}
}

// word reports a space or an invisible character in a name.
func (f field) word(value string) {
	if strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		f.invalid("%s holds a space or a control character; remove it", quote(value))
	}
}

func (f field) pullPolicy(policy corev1.PullPolicy) corev1.PullPolicy {
	policy = cmp.Or(policy, corev1.PullIfNotPresent)
	f.oneOf(string(policy), string(corev1.PullAlways), string(corev1.PullIfNotPresent), string(corev1.PullNever))
	return policy
}

package secretsgenerator

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func (g generator) saveCopy(ctx context.Context, kept *corev1.Secret) error {
	err := g.Kube.Save(ctx, kept)
	if !apierrors.IsNotFound(err) {
		return err
	}
	// Run from outside the cluster, wheelhouse may have no namespace yet.
	err = g.Kube.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: kept.Namespace}})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return g.Kube.Save(ctx, kept)
}

// claim returns a Secret's definition, or nil, and whether that may still want
// the Secret. One that is broken or has lost its label may be mended.
func (g generator) claim(ctx context.Context, original secretdef.Original) (_ *corev1.ConfigMap, claimed bool, _ error) {
	configMap, err := kube.Lookup[corev1.ConfigMap](ctx, g.Kube, original.Namespace, original.Definition)
	if err != nil || configMap == nil {
		return nil, false, err
	}
	secrets, err := secretdef.From(configMap)
	return configMap, err != nil || defines(secrets, original.Name), nil
}

func defines(secrets []secretdef.Secret, name string) bool {
	return slices.ContainsFunc(secrets, func(s secretdef.Secret) bool { return s.Name == name })
}

// names reports whether a definition names a Secret. Of a broken one, only the text can tell.
func names(configMap *corev1.ConfigMap, secret string) bool {
	secrets, err := secretdef.From(configMap)
	if err != nil {
		text, _ := secretdef.Item.In(configMap) // without the item, it names nothing
		return bytes.Contains(text, []byte(secret))
	}
	return defines(secrets, secret)
}

// named reports whether any definition in its namespace names a Secret, which may be on its way there.
func (g generator) named(ctx context.Context, original secretdef.Original) (bool, error) {
	selector := g.Settings.CloudControl.SecretDefs()
	var all corev1.ConfigMapList
	if err := g.Kube.List(ctx, &all, &client.ListOptions{Namespace: original.Namespace, Raw: &metav1.ListOptions{LabelSelector: selector.LabelSelector()}}); err != nil {
		return false, fmt.Errorf("list the definitions in the namespace %s: %w", original.Namespace, err)
	}
	return slices.ContainsFunc(all.Items, func(configMap corev1.ConfigMap) bool {
		return selector.Selects(&configMap) && names(&configMap, original.Name)
	}), nil
}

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

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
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

// deleteUnlessNamed deletes a Secret or its copy, unless the Secret is on its
// way to another definition, which needs the values.
func (g generator) deleteUnlessNamed(ctx context.Context, secret *corev1.Secret, original secretdef.Original) (deleted bool, _ error) {
	label := g.Settings.CloudControl.Secrets.Label
	var all corev1.ConfigMapList
	if err := g.Kube.List(ctx, &all, client.InNamespace(original.Namespace), client.MatchingLabels{label.Key: label.Value}); err != nil {
		return false, fmt.Errorf("list the definitions in the namespace %s: %w", original.Namespace, err)
	}
	if slices.ContainsFunc(all.Items, func(configMap corev1.ConfigMap) bool { return names(&configMap, original.Name) }) {
		return false, nil
	}
	return true, g.Kube.DeleteAsRead(ctx, secret)
}

// sweep takes the name of a copy. It deletes a Secret that was dropped from its
// definition under the policy Delete, and a copy that nothing can need again.
func (g generator) sweep(ctx context.Context, name string) error {
	kept, err := kube.Lookup[corev1.Secret](ctx, g.Kube, g.Settings.Namespace, name)
	if err != nil || kept == nil {
		return err
	}
	original, ok := secretdef.OriginalOf(kept)
	if !ok {
		return nil
	}
	home, err := kube.Lookup[corev1.Namespace](ctx, g.Kube, "", original.Namespace)
	if err != nil {
		return err
	}
	if home == nil || secretdef.CopyName(home.UID, original.Name) != name {
		return g.Kube.DeleteAsRead(ctx, kept)
	}
	configMap, claimed, err := g.claim(ctx, original)
	if err != nil || claimed {
		return err
	}
	live, err := kube.Lookup[corev1.Secret](ctx, g.Kube, original.Namespace, original.Name)
	switch {
	case err != nil:
		return err
	case live == nil || definition.OwnerOf(live).Item != secretdef.Item:
		_, err := g.deleteUnlessNamed(ctx, kept, original)
		return err
	case configMap == nil || !g.Settings.CloudControl.Secrets.Label.Selects(configMap) || !definition.Tied(live, configMap) || live.DeletionTimestamp != nil:
		return nil
	}
	// The deletion is another event, which takes the copy.
	if deleted, err := g.deleteUnlessNamed(ctx, live, original); err != nil || !deleted {
		return err
	}
	g.Events.Normal(ctx, configMap, "Deleted", "Deleted Secret "+live.Name+", which is no longer defined")
	return nil
}

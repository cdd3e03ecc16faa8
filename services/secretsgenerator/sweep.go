package secretsgenerator

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// leastWatch is how long a process must itself have seen a copy unused before it deletes it.
const leastWatch = time.Hour

// sweep takes the name of a copy. It deletes a Secret that was dropped from its
// definition under the policy Delete, and a copy that has been unused for the retention time.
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
	needed := false
	switch {
	case err != nil || home == nil:
	case secretdef.CopyName(home.UID, original.Name) == name:
		needed, err = g.sweepCurrent(ctx, original)
	default:
		needed, err = g.offerEarlier(ctx, kept, original, secretdef.CopyName(home.UID, original.Name))
	}
	if err != nil {
		return err
	}
	if !needed {
		return g.retire(ctx, kept)
	}
	if secretdef.MarkUsed(&kept.ObjectMeta) {
		return g.Kube.Save(ctx, kept)
	}
	return nil
}

// sweepCurrent reports whether a Secret's current copy is needed.
func (g generator) sweepCurrent(ctx context.Context, original secretdef.Original) (needed bool, _ error) {
	configMap, claimed, err := g.claim(ctx, original)
	if err != nil || claimed {
		return true, err
	}
	live, err := kube.Lookup[corev1.Secret](ctx, g.Kube, original.Namespace, original.Name)
	switch {
	case err != nil:
		return true, err
	case live == nil || definition.OwnerOf(live).Item != secretdef.Item:
		return g.named(ctx, original)
	case configMap == nil || !g.Settings.CloudControl.SecretDefs().Selects(configMap) || !definition.Tied(live, configMap) || live.DeletionTimestamp != nil:
		return true, nil
	}
	if moving, err := g.named(ctx, original); err != nil || moving {
		return true, err
	}
	// The deletion is another event, which retires the copy.
	if err := g.Kube.DeleteAsRead(ctx, live); err != nil {
		return true, err
	}
	g.Events.Normal(ctx, configMap, "Deleted", "Deleted Secret "+live.Name+", which is no longer defined; its values stay in the kept copy for "+g.Settings.CloudControl.SecretsRetention.String())
	return true, nil
}

// offerEarlier lets a definition take values from an earlier copy, and reports
// whether the copy is needed: that is while a definition names the Secret, and has made no current copy.
func (g generator) offerEarlier(ctx context.Context, earlier *corev1.Secret, original secretdef.Original, currentName string) (needed bool, _ error) {
	current, err := kube.Lookup[corev1.Secret](ctx, g.Kube, g.Settings.Namespace, currentName)
	if err != nil {
		return true, err
	}
	if current != nil {
		original, _ = secretdef.OriginalOf(current)
	}
	if err := g.handle(ctx, original.Namespace, original.Definition, earlier); err != nil || current != nil {
		return false, err
	}
	if current, err = kube.Lookup[corev1.Secret](ctx, g.Kube, g.Settings.Namespace, currentName); err != nil || current != nil {
		return false, err
	}
	if _, unused := secretdef.UnusedSince(earlier); unused {
		// Its mark ranks it among the other earlier copies.
		return false, nil
	}
	if _, claimed, err := g.claim(ctx, original); err != nil || claimed {
		return true, err
	}
	return g.named(ctx, original)
}

// retire marks a copy as unused, and deletes it once the retention time is up.
func (g generator) retire(ctx context.Context, kept *corev1.Secret) error {
	now := kube.Now()
	if _, marked := secretdef.UnusedSince(kept); !marked {
		secretdef.MarkUnused(&kept.ObjectMeta, now)
		if err := g.Kube.Save(ctx, kept); err != nil {
			return err
		}
	}
	since, _ := secretdef.UnusedSince(kept)
	seen := now.Add(-time.Since(g.unused.Of(string(kept.UID) + since.String()))) // by the stored times' clock
	if left := expiry(since, kept.CreationTimestamp.Time, seen, g.Settings.CloudControl.SecretsRetention).Sub(now); left > 0 {
		return bus.RetryAfter(left)
	}
	return g.Kube.DeleteAsRead(ctx, kept)
}

// expiry is when an unused copy goes. One that came from a backup gets the whole
// retention time again. seen is when this process first saw it unused: a stored
// time after that is wrong, and one long before it may be.
func expiry(unusedSince, created, seen time.Time, retention time.Duration) time.Time {
	from := unusedSince
	if created.After(from) {
		from = created
	}
	return seen.Add(max(retention-max(seen.Sub(from), 0), min(retention, leastWatch)))
}

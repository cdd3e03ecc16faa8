package secretsgenerator

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// A Secret has one current copy, whose name comes from its namespace's UID. Any
// other is an earlier copy: it came from a backup, outlived its namespace, or
// holds keys that the definition has dropped.

const (
	// annotationProvisional lists, on a current copy, the keys that still have the
	// value that they got when neither the Secret nor this copy had one.
	annotationProvisional = definition.Prefix + "provisional"
	// restoreWindow is how long after a current copy was made an earlier one may
	// arrive and replace provisional values. A restore may load the definition first.
	restoreWindow = 10 * time.Minute
	// sameDrop is how long after keys were saved their loss counts as another try at the same write.
	sameDrop = time.Minute
)

// earlierCopies returns a Secret's earlier copies, beginning with the one that was in use last.
func (g generator) earlierCopies(ctx context.Context, f *facts) (copies []*corev1.Secret, _ error) {
	original := f.original()
	for _, selector := range original.Selectors() {
		list, err := g.Kube.Metadata.Resource(kube.Secrets).Namespace(f.copyNamespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, fmt.Errorf("list the kept copies in the namespace %s: %w", f.copyNamespace, err)
		}
		for _, item := range list.Items {
			if of, ok := secretdef.OriginalOf(&item); !ok || of.NamespacedName != original.NamespacedName || item.Name == f.copyName {
				continue
			}
			kept, err := kube.Lookup[corev1.Secret](ctx, g.Kube, f.copyNamespace, item.Name)
			if err != nil {
				return nil, err
			}
			if kept != nil {
				copies = append(copies, kept)
			}
		}
	}
	slices.SortStableFunc(copies, lastUsedFirst)
	return copies, nil
}

func lastUsedFirst(a, b *corev1.Secret) int {
	lastUse := func(kept *corev1.Secret) time.Time {
		if since, unused := secretdef.UnusedSince(kept); unused {
			return since
		}
		return time.Unix(1<<40, 0)
	}
	return lastUse(b).Compare(lastUse(a))
}

// needsEarlier reports whether a value may have to come from an earlier copy.
func (f facts) needsEarlier() bool {
	return f.arrival != nil || f.live == nil && f.kept == nil ||
		slices.ContainsFunc(f.wanted.Entries, func(e secretdef.Entry) bool { return e.Static == nil && !f.has(e.Key) })
}

// has reports whether the Secret or its current copy has a key.
func (f facts) has(key string) bool {
	_, isLive := valueIn(f.live, key)
	_, isKept := valueIn(f.kept, key)
	return isLive || isKept
}

// earlierWith returns the last used of the earlier copies that have a key, or nil.
func (f facts) earlierWith(key string) *corev1.Secret {
	for _, kept := range f.earlier {
		if _, ok := kept.Data[key]; ok {
			return kept
		}
	}
	return nil
}

func (f facts) earlierValue(key string) ([]byte, bool) { return valueIn(f.earlierWith(key), key) }

// remembered is the copy from which a missing Secret is made again, or nil.
func (f facts) remembered() *corev1.Secret {
	if f.kept == nil && len(f.earlier) > 0 {
		return f.earlier[0]
	}
	return f.kept
}

// provisional reports whether a key's value would give way to that of an earlier copy.
// The API server stamps both creation times, so no worker's clock counts.
func (f facts) provisional(key string) bool {
	if f.kept == nil || f.arrival != nil && f.arrival.CreationTimestamp.Sub(f.kept.CreationTimestamp.Time) > restoreWindow {
		return false
	}
	live, isLive := valueIn(f.live, key)
	return slices.Contains(strings.Split(f.kept.Annotations[annotationProvisional], ","), key) && (!isLive || bytes.Equal(live, f.kept.Data[key]))
}

// givesWay reports whether a key's value is replaced by that of an earlier copy. A copy that
// was there before the current one has had its turn, so it neither causes that nor gives the value.
func (f facts) givesWay(key string) bool {
	cameLater := func(earlier *corev1.Secret) bool {
		return earlier != nil && !earlier.CreationTimestamp.Before(&f.kept.CreationTimestamp)
	}
	source := f.earlierWith(key)
	return f.provisional(key) && cameLater(f.arrival) && cameLater(source) && !bytes.Equal(source.Data[key], f.kept.Data[key])
}

// passedOver names the keys for which a copy that has just arrived holds other values than the Secret.
func (f facts) passedOver(secret *corev1.Secret) (keys []string) {
	if f.arrival == nil {
		return nil
	}
	if _, known := secretdef.UnusedSince(f.arrival); known {
		return nil
	}
	for _, e := range f.wanted.Entries {
		if value, ok := valueIn(f.arrival, e.Key); ok && e.Static == nil && !bytes.Equal(value, secret.Data[e.Key]) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// keepDropped saves the values of a Secret that is about to lose keys, as an earlier copy.
func (g generator) keepDropped(ctx context.Context, f facts, p plan) (err error) {
	f.copyName = secretdef.CopyName(f.namespaceUID, f.wanted.Name+"/"+strings.Join(slices.Sorted(maps.Keys(p.dropped)), ","))
	if f.kept, err = kube.Lookup[corev1.Secret](ctx, g.Kube, f.copyNamespace, f.copyName); err != nil {
		return err
	}
	kept := f.copyOf(p.secret, nil)
	maps.Copy(kept.Data, p.dropped)
	// The keys still count as the definition's, so a Secret that is made from this copy drops them again.
	kept.Annotations[annotationWritten] = p.writtenBefore
	now := kube.Now()
	if justSaved(f.kept, kept, now) {
		return nil
	}
	secretdef.MarkUnused(&kept.ObjectMeta, now)
	return g.saveCopy(ctx, kept)
}

// justSaved reports whether a stored copy, or nil, has the wanted data from a moment ago.
// An older one is marked again, since keys that are dropped once more get the whole retention time.
func justSaved(stored, wanted *corev1.Secret, now time.Time) bool {
	if stored == nil {
		return false
	}
	since, marked := secretdef.UnusedSince(stored)
	return marked && now.Sub(since).Abs() < sameDrop && maps.EqualFunc(stored.Data, wanted.Data, bytes.Equal)
}

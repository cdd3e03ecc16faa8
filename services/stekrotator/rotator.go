// Package stekrotator keeps the TLS session ticket keys that stekdef ConfigMaps define.
//
// A new key is first published for decryption alone, and encrypts one
// propagation delay later. So servers that reload at different moments can read
// each other's tickets. Keys and schedule are one conditional write to one
// Secret: a restart or a second worker neither repeats nor skips a step.
package stekrotator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/firstseen"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// Service is the stek-rotator.
func Service() host.Service {
	return host.Service{Name: "stek-rotator", Run: func(ctx context.Context, env *host.Env) error {
		r := rotator{Env: env, keys: firstseen.New()}
		env.Consume(ctx, bus.Worker{Queue: bus.QueueTicketKeys, Handle: func(ctx context.Context, key bus.Key) error {
			ctx = redact.With(ctx)
			return redact.Error(ctx, kube.RetryOnConflict(func() error { return r.handle(ctx, key.Namespace, key.Name) }))
		}})
		return nil
	}}
}

type rotator struct {
	*host.Env
	keys firstseen.Times
}

// firstSeen is when this process first saw a Secret with the keys that it has.
func (r rotator) firstSeen(secret *corev1.Secret) time.Time {
	state := [][]byte{[]byte(secret.UID)}
	for _, name := range slices.Sorted(maps.Keys(secret.Data)) {
		if isKeyFile(name) {
			state = append(state, secret.Data[name])
		}
	}
	return r.keys.Of(digest.Of(state...))
}

// handle takes the name of a definition, which need not exist. Its Secrets go
// with it, by garbage collection.
func (r rotator) handle(ctx context.Context, namespace, name string) error {
	configMap, err := kube.Lookup[corev1.ConfigMap](ctx, r.Kube, namespace, name)
	if err != nil || configMap == nil || configMap.DeletionTimestamp != nil || !r.Settings.CloudControl.TicketKeys.Label.Selects(configMap) {
		return err
	}
	sets, err := stekdef.From(configMap)
	if err != nil {
		r.Events.WarnDeduplicated(ctx, configMap, "InvalidDefinition", err.Error())
		return nil
	}
	var (
		failures []error
		due      []time.Time
	)
	for _, set := range sets {
		f := facts{configMap: configMap, set: set}
		err := telemetry.Step(ctx, "keep ticket keys", func(ctx context.Context) error {
			next, err := r.keep(ctx, f)
			if !next.IsZero() {
				due = append(due, next)
			}
			return err
		})
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		if kube.Refused(err) {
			r.warn(ctx, f, "RequestRefused", redact.Error(ctx, err))
		}
		failures = append(failures, err)
	}
	if err := errors.Join(append(failures, r.prune(ctx, configMap, sets))...); err != nil || len(due) == 0 {
		return err
	}
	return bus.RetryAfter(slices.MinFunc(due, time.Time.Compare).Sub(kube.Now()))
}

func (r rotator) warn(ctx context.Context, f facts, reason string, err error) {
	r.Events.WarnDeduplicated(ctx, f.configMap, reason, fmt.Sprintf("%s: %s: %v", stekdef.Item, f.set.Name, err))
}

// keep takes the step that is due for one Secret, and returns when the next is, if ever.
func (r rotator) keep(ctx context.Context, f facts) (next time.Time, err error) {
	namespace := f.configMap.Namespace
	if f.live, err = kube.Lookup[corev1.Secret](ctx, r.Kube, namespace, f.set.Name); err != nil {
		return next, err
	}
	if f.live != nil && f.live.DeletionTimestamp != nil {
		return next, nil // the end of the deletion is another event
	}
	if f.set.Source != "" {
		if f.source, err = kube.Lookup[corev1.Secret](ctx, r.Kube, namespace, f.set.Source); err != nil {
			return next, err
		}
	}
	var watched time.Duration
	if f.live != nil {
		watched = time.Since(r.firstSeen(f.live))
	}
	// The schedule is stored, so it goes by the API server's clock.
	f.now = kube.Now()
	f.seen = f.now.Add(-watched)
	p, err := decide(f, randomKey)
	if err != nil {
		r.warn(ctx, f, "SecretNotWritten", err)
		return next, nil
	}
	if equality.Semantic.DeepEqual(f.live, p.secret) {
		return p.due, nil
	}
	for _, value := range p.secret.Data {
		redact.Note(ctx, string(value))
	}
	if err := r.Kube.Save(ctx, p.secret); err != nil {
		return next, fmt.Errorf("write the Secret: %w", err)
	}
	r.firstSeen(p.secret)
	if message := fmt.Sprintf(messages[p.step], f.set.Name); p.step == replace {
		r.Events.Warning(ctx, f.configMap, string(p.step), message)
	} else if p.step != rest {
		r.Events.Normal(ctx, f.configMap, string(p.step), message)
	}
	return p.due, nil
}

var messages = map[step]string{
	create:  "Made the ticket keys of Secret %s",
	replace: "Replaced the ticket keys of Secret %s, which did not fit the format; sessions start anew",
	stage:   "Staged a new key in Secret %s; it only decrypts so far",
	promote: "The new key of Secret %s now encrypts",
	mirror:  "Mirrored the keys of stekSecret into Secret %s",
}

func randomKey(size int) []byte {
	key := make([]byte, size)
	_, _ = rand.Read(key) // it never fails
	return key
}

// prune deletes the Secrets that the definition has dropped: keys that nobody rotates are a risk.
func (r rotator) prune(ctx context.Context, configMap *corev1.ConfigMap, sets []stekdef.Set) error {
	owner := definition.Owner{Item: stekdef.Item, Name: configMap.Name}
	marked, err := r.Kube.Metadata.Resource(kube.Secrets).Namespace(configMap.Namespace).List(ctx, metav1.ListOptions{LabelSelector: owner.Selector()})
	if err != nil {
		return fmt.Errorf("list the Secrets of %s: %w", owner, err)
	}
	for _, secret := range marked.Items {
		defined := slices.ContainsFunc(sets, func(s stekdef.Set) bool { return s.Name == secret.Name })
		if defined || !definition.Tied(&secret, configMap) || secret.DeletionTimestamp != nil {
			continue
		}
		if err := r.Kube.DeleteAsRead(ctx, &corev1.Secret{ObjectMeta: secret.ObjectMeta}); err != nil {
			return fmt.Errorf("delete Secret %s: %w", secret.Name, err)
		}
		r.Events.Normal(ctx, configMap, "Deleted", "Deleted Secret "+secret.Name+", which is no longer defined")
	}
	return nil
}

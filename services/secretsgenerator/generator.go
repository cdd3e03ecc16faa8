// Package secretsgenerator keeps the Secrets that secretdef ConfigMaps define.
//
// A value changes only when it is static or its regeneration is asked for. Each
// Secret has a copy in wheelhouse's own namespace, which is written first and
// conditionally: so a value that anyone has seen survives the Secret's deletion,
// and of two workers that generate at once only one publishes. A copy that
// nothing needs stays for a retention time, since its input may come back.
package secretsgenerator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/firstseen"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// Service is the secrets-generator.
func Service() host.Service {
	return host.Service{Name: "secrets-generator", Run: func(ctx context.Context, env *host.Env) error {
		g := generator{Env: env, unused: firstseen.New()}
		env.Consume(ctx, bus.Worker{Queue: bus.QueueSecrets, Handle: func(ctx context.Context, key bus.Key) error {
			ctx = redact.With(ctx)
			return redact.Error(ctx, kube.RetryOnConflict(func() error {
				if key.Kind == "Secret" {
					return g.sweep(ctx, key.Name)
				}
				return g.handle(ctx, key.Namespace, key.Name, nil)
			}))
		}})
		return nil
	}}
}

type generator struct {
	*host.Env
	unused firstseen.Times
}

// handle takes the name of a definition, which need not exist. Given an earlier
// copy that has arrived, it looks at that copy's Secret alone.
func (g generator) handle(ctx context.Context, namespace, name string, arrival *corev1.Secret) error {
	configMap, err := kube.Lookup[corev1.ConfigMap](ctx, g.Kube, namespace, name)
	if err != nil || configMap == nil || configMap.DeletionTimestamp != nil || !g.Settings.CloudControl.SecretDefs().Selects(configMap) {
		return err
	}
	secrets, err := secretdef.From(configMap)
	if err != nil {
		g.Events.WarnDeduplicated(ctx, configMap, "InvalidDefinition", err.Error())
		return nil
	}
	home, err := kube.Lookup[corev1.Namespace](ctx, g.Kube, "", namespace)
	if err != nil || home == nil || home.DeletionTimestamp != nil {
		return err
	}
	var failures []error
	for _, wanted := range secrets {
		if arrival != nil {
			if of, _ := secretdef.OriginalOf(arrival); of.Name != wanted.Name {
				continue
			}
		}
		f := facts{
			configMap: configMap, wanted: wanted, arrival: arrival, byName: g.Settings.CloudControl.SecretDefs().SelectsByName(configMap),
			namespaceUID: home.UID, copyNamespace: g.Settings.Namespace, copyName: secretdef.CopyName(home.UID, wanted.Name),
		}
		err := telemetry.Step(ctx, "keep secret", func(ctx context.Context) error { return g.keep(ctx, f) })
		if kube.Refused(err) {
			g.warn(ctx, f, "RequestRefused", redact.Text(ctx, err.Error()))
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (g generator) warn(ctx context.Context, f facts, reason, message string) {
	g.Events.WarnDeduplicated(ctx, f.configMap, reason, fmt.Sprintf("%s: %s: %s", secretdef.Item, f.wanted.Name, message))
}

// keep brings one Secret and its copy up to date.
func (g generator) keep(ctx context.Context, f facts) error {
	if err := g.gather(ctx, &f); err != nil {
		return err
	}
	if f.live != nil && f.live.DeletionTimestamp != nil {
		return nil // the end of the deletion is another event
	}
	p, err := decide(f, (*secretdef.Generator).Generate)
	if err != nil {
		g.warn(ctx, f, "SecretNotWritten", err.Error())
		return nil
	}
	for _, value := range p.secret.Data {
		redact.Note(ctx, string(value))
	}
	if err := g.write(ctx, f, p); err != nil {
		return err
	}
	for _, problem := range p.warnings {
		g.warn(ctx, f, "NotRegenerated", problem)
	}
	if keys := f.passedOver(p.secret); len(keys) > 0 {
		g.warn(ctx, f, "NotRestored", fmt.Sprintf("the restored copy %s/%s has another value for %s, and the Secret keeps its own; if the copy's is the one in use, set it in the Secret within %s",
			f.copyNamespace, f.arrival.Name, strings.Join(keys, ", "), g.Settings.CloudControl.SecretsRetention))
	}
	for _, n := range p.news() {
		if n.reason == string(replaced) {
			g.Events.Warning(ctx, f.configMap, n.reason, n.message)
		} else {
			g.Events.Normal(ctx, f.configMap, n.reason, n.message)
		}
	}
	return nil
}

func (g generator) gather(ctx context.Context, f *facts) (err error) {
	// The copy comes first: if the Secret changes after it was read, so has the copy, and writing that conflicts.
	if f.kept, err = kube.Lookup[corev1.Secret](ctx, g.Kube, f.copyNamespace, f.copyName); err != nil {
		return err
	}
	namespace := f.configMap.Namespace
	if f.live, err = kube.Lookup[corev1.Secret](ctx, g.Kube, namespace, f.wanted.Name); err != nil {
		return err
	}
	if f.needsEarlier() {
		if f.earlier, err = g.earlierCopies(ctx, f); err != nil {
			return err
		}
	}
	if kept := f.remembered(); f.live == nil && kept != nil {
		if original, ok := secretdef.OriginalOf(kept); ok && original.Definition != f.configMap.Name {
			if _, claimed, err := g.claim(ctx, original); err != nil {
				return err
			} else if claimed {
				f.rival = original.Definition
			}
		}
	}
	f.legacy = map[string]*corev1.Secret{}
	for _, name := range f.legacyNeeded() {
		if f.legacy[name], err = kube.Lookup[corev1.Secret](ctx, g.Kube, namespace, name); err != nil {
			return err
		}
	}
	return nil
}

func (g generator) write(ctx context.Context, f facts, p plan) error {
	secretDiffers := !equality.Semantic.DeepEqual(f.live, p.secret)
	copyDiffers := !equality.Semantic.DeepEqual(f.kept, p.kept)
	// No copy may be written for a change that the Secret is going to refuse: the current one would
	// take wrong values, and each write causes another look. A new plain Secret has no rules to break.
	if secretDiffers && (copyDiffers || len(p.dropped) > 0) && (f.live != nil || p.secret.Type != corev1.SecretTypeOpaque) {
		if err := g.Kube.Save(ctx, p.secret.DeepCopy(), metav1.DryRunAll); err != nil {
			return fmt.Errorf("write the Secret: %w", err)
		}
	}
	if len(p.dropped) > 0 {
		if err := g.keepDropped(ctx, f, p); err != nil {
			return fmt.Errorf("keep a copy in the namespace %s: %w", f.copyNamespace, err)
		}
	}
	if len(p.changes[replaced]) > 0 {
		// These values are safe in the earlier copy. Were the current copy first, another look would undo it from the Secret.
		if err := g.Kube.Save(ctx, p.secret); err != nil {
			return fmt.Errorf("write the Secret: %w", err)
		}
		secretDiffers = false
	}
	if copyDiffers {
		if err := g.saveCopy(ctx, p.kept); err != nil {
			return fmt.Errorf("keep a copy in the namespace %s: %w", p.kept.Namespace, err)
		}
	}
	if secretDiffers {
		if err := g.Kube.Save(ctx, p.secret); err != nil {
			return fmt.Errorf("write the Secret: %w", err)
		}
	}
	return nil
}

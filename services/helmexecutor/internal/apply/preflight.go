package apply

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

var (
	unreachableWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	// aboutLiveState matches the refusals that a hook can lift by changing or deleting the live object.
	aboutLiveState = regexp.MustCompile(`immutable|may not change|cannot change|[Ff]orbidden: (updates to|pod updates|field can not)|storedVersions`)
	aboutBudget    = regexp.MustCompile(`exceeded quota|(maximum|minimum) \S+ usage per`)
	absence        = regexp.MustCompile(`not found|was found|does not exist`)
)

// Check dry-runs every write of the plan, and the creation of the hooks that
// will run. It passes over what cannot be known until the release itself has
// brought something.
//
// With hooksFirst, it also passes over refusals that depend on the live object,
// and returns true if there were any: the plan must then be checked again.
func (p *Plan) Check(ctx context.Context, hooks []Object, hooksFirst bool) (again bool, err error) {
	var mu sync.Mutex
	immutable := map[*change]error{}
	changingKinds := map[string]bool{}
	for kind := range p.Expected.Kinds {
		changingKinds[kind.GroupKind().String()] = true
	}
	check := func(ctx context.Context, c *change) error {
		mu.Lock()
		changing := changingKinds[c.ref.GroupKind().String()]
		mu.Unlock()
		if p.checked || changing || p.brings(c) && !p.served(ctx, c) {
			return nil
		}
		done, err := p.write(ctx, c, true)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case err == nil:
			if c.ref.GroupKind() == kube.CRDKind && (done.created || len(done.fields) > 0) {
				for kind := range kube.KindsOf([]Object{c.desired}) {
					changingKinds[kind.GroupKind().String()] = true
				}
			}
		case hooksFirst && c.live != nil && apierrors.IsInvalid(err) && aboutLiveState.MatchString(err.Error()) && !slices.Contains(p.crds, c):
			again = true
		case c.live != nil && apierrors.IsInvalid(err) && aboutLiveState.MatchString(err.Error()) && replaceable(c.ref):
			immutable[c] = err
		case !p.unknowable(err, hooks):
			return err
		}
		return nil
	}

	// An object is judged by its CRD's schema, so one whose CRD changes is passed over.
	isCRD := func(c *change) bool { return c.ref.GroupKind() == kube.CRDKind }
	all := slices.Concat(p.crds, p.changes)
	err = each(ctx, slices.DeleteFunc(slices.Clone(all), func(c *change) bool { return !isCRD(c) }), check)
	if err == nil {
		err = each(ctx, slices.DeleteFunc(all, isCRD), check)
	}
	if err == nil {
		err = each(ctx, hooks, func(ctx context.Context, hook Object) error { return p.checkHook(ctx, hook, hooks) })
	}
	refused := func(err error) error {
		return fmt.Errorf("the dry run refused %w (correct it; if only a dry run would refuse it, set spec.preflight to skip)", err)
	}
	if err != nil {
		return false, refused(err)
	}
	// These come last, so that nobody deletes an object for an upgrade that would fail anyway.
	var replace ReplaceError
	for _, c := range p.changes {
		if err := immutable[c]; err != nil {
			replace.Objects, replace.Refusal = append(replace.Objects, c.ref), cmp.Or(replace.Refusal, refused(err))
		}
	}
	if replace.Refusal != nil {
		return false, &replace
	}
	return again, nil
}

// allNew dry-runs the creation of a new release's objects, and reports whether
// all passed. That shows that none exists, and so spares reading them. Only
// Kubernetes' own kinds are trusted to say so in a dry run.
func (p *Plan) allNew(ctx context.Context) bool {
	if len(p.past.Refs())+len(p.crds)+len(p.brought) > 0 ||
		slices.ContainsFunc(p.changes, func(c *change) bool { return !kube.BuiltIn(c.ref.Group) || !p.served(ctx, c) }) {
		return false
	}
	return each(ctx, p.changes, func(ctx context.Context, c *change) error {
		_, err := p.writeOnce(ctx, c, []string{metav1.DryRunAll})
		return err
	}) == nil
}

func (p *Plan) checkHook(ctx context.Context, hook Object, hooks []Object) error {
	c := &change{ref: kube.RefOf(hook), desired: hook}
	if !p.served(ctx, c) || p.brings(c) {
		return nil
	}
	_, err := p.writeOnce(ctx, c, []string{metav1.DryRunAll})
	if err == nil || apierrors.IsAlreadyExists(err) || p.unknowable(err, hooks) {
		return nil
	}
	return fmt.Errorf("the hook %w", describe(ctx, c, err))
}

// unknowable reports whether a refusal is for the lack of something that the
// release brings: a namespace, a service account, a larger quota, or a webhook's server.
func (p *Plan) unknowable(err error, hooks []Object) bool {
	text := err.Error()
	if m := unreachableWebhook.FindStringSubmatch(text); m != nil {
		return slices.ContainsFunc(p.changes, func(c *change) bool { return p.runsWebhook(c.desired, m[1]) })
	}
	if aboutBudget.MatchString(text) {
		return slices.ContainsFunc(p.changes, func(c *change) bool {
			return (c.ref.Kind == "ResourceQuota" || c.ref.Kind == "LimitRange") && !unchangedAt(c.originals, c.desired, "/spec")
		})
	}
	if !absence.MatchString(text) {
		return false
	}
	// The refusal names the refused object first, and the missing one last.
	cause := text[strings.LastIndex(text, ": ")+1:]
	names := func(obj Object) bool {
		return obj.GetName() != "" && (strings.Contains(cause, `"`+obj.GetName()+`"`) || strings.Contains(cause, " "+obj.GetName()+" "))
	}
	return slices.ContainsFunc(hooks, names) || p.Expected.hasNamespaceOf(err) || slices.ContainsFunc(p.missing, names)
}

// runsWebhook reports whether an object configures a webhook whose Service the release has too.
func (p *Plan) runsWebhook(obj Object, name string) bool {
	webhooks, _ := obj.Object["webhooks"].([]any)
	return slices.ContainsFunc(webhooks, func(w any) bool {
		service := valueAt(w, "/clientConfig/service/name")
		return valueAt(w, "/name") == name &&
			slices.ContainsFunc(p.changes, func(c *change) bool { return c.ref.Kind == "Service" && service == c.ref.Name })
	})
}

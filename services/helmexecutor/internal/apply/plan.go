package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
)

// servedWithin is how long a new CRD's kind may take to be served.
const servedWithin = time.Minute

// Past is what a release's earlier revisions may have left in the cluster.
type Past struct {
	// Deployed are the objects of the revision that runs.
	Deployed []Object
	// Attempted are the objects of the revisions that failed after it.
	Attempted []Object
	// Leftovers are objects of failed revisions whose manifests are gone.
	Leftovers []kube.Ref
}

// Refs names every object of the past once.
func (p Past) Refs() []kube.Ref {
	seen := map[kube.Ref]bool{}
	return slices.DeleteFunc(slices.Concat(Refs(p.Deployed), Refs(p.Attempted), p.Leftovers), func(ref kube.Ref) bool {
		again := seen[ref.ID()]
		seen[ref.ID()] = true
		return again
	})
}

// without names the objects of the past that are not among some others.
func (p Past) without(others []kube.Ref) []kube.Ref {
	wanted := make(map[kube.Ref]bool, len(others))
	for _, ref := range others {
		wanted[ref.ID()] = true
	}
	return slices.DeleteFunc(p.Refs(), func(ref kube.Ref) bool { return wanted[ref.ID()] })
}

// Plan is the way from a release's past to a new manifest.
type Plan struct {
	*Applier
	past Past
	// crds are from the chart's crds/ folders. No release owns them.
	crds    []*change
	changes []*change
	hooks   []kube.Ref
	brought kube.Kinds
	// missing are the objects of the manifest that did not exist when all were last read. Dry runs that
	// go side by side look here, since each of them may read its own object again.
	missing []Object
	// checked is true while every change is known to pass its dry run.
	checked bool
	// applied has each *change that Apply has made, with its Object as the server last showed it.
	applied sync.Map
}

// CRDs are the objects of a chart's crds/ folders.
type CRDs struct {
	Objects []Object
	// Update allows writing those that exist.
	Update bool
	// NewChart is false when only the values have changed.
	NewChart bool
}

// Plan reads the live objects. It writes nothing. hooks are those that run before Apply.
// dryRuns says that Check will follow.
func (a *Applier) Plan(ctx context.Context, manifest []Object, crds CRDs, past Past, hooks []Object, dryRuns bool) (*Plan, error) {
	p := &Plan{Applier: a, past: past, missing: manifest, hooks: Refs(hooks), brought: kube.KindsOf(slices.Concat(crds.Objects, hooks, manifest))}
	byID := make(map[kube.Ref]*change, len(manifest))
	for _, obj := range manifest {
		c := &change{ref: kube.RefOf(obj), desired: a.own(obj), manifest: manifest}
		if c.ref.Name == "" {
			return nil, fmt.Errorf("an object of the kind %s has no name; only a hook may use generateName", c.ref.Kind)
		}
		p.changes, byID[c.ref.ID()] = append(p.changes, c), c
	}
	for i, obj := range slices.Concat(past.Deployed, past.Attempted) {
		if c := byID[kube.RefOf(obj).ID()]; c != nil {
			c.originals, c.known = append(c.originals, obj), c.known || i < len(past.Deployed)
		}
	}
	for _, obj := range crds.Objects {
		setMeta(obj, "annotations", serviceconfig.AnnotationCRDsOf, a.self())
		if obj.GroupVersionKind().GroupKind() == kube.CRDKind {
			obj.SetNamespace("")
		} else if obj.GetNamespace() == "" {
			obj.SetNamespace(a.Release.Namespace)
		}
		if ref := kube.RefOf(obj); byID[ref.ID()] == nil {
			c := &change{ref: ref, desired: obj, known: obj.GroupVersionKind().GroupKind() != kube.CRDKind}
			p.crds, byID[ref.ID()] = append(p.crds, c), c
		}
	}
	if p.checked = dryRuns && p.allNew(ctx); p.checked {
		return p, nil
	}
	if err := p.read(ctx, slices.Concat(p.crds, p.changes)); err != nil {
		return nil, err
	}
	p.crds = slices.DeleteFunc(p.crds, func(c *change) bool {
		if c.live == nil {
			return false
		}
		// Two charts may ship one CRD, and an edit of values must not put the older one back.
		writer := c.live.GetAnnotations()[serviceconfig.AnnotationCRDsOf]
		// One that another release has in its templates is that release's to update.
		return !crds.Update || !crds.NewChart && writer != "" && writer != a.self() || a.checkOwner(ctx, c.live, c.known) != nil
	})
	shareHeir(p.changes)
	for _, c := range p.changes {
		if err := p.admit(ctx, c); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) read(ctx context.Context, changes []*change) error {
	err := each(ctx, changes, func(ctx context.Context, c *change) (err error) {
		if p.brings(c) && !p.served(ctx, c) {
			return nil
		}
		c.live, err = p.Target.Read(ctx, c.ref)
		return err
	})
	p.missing = nil
	for _, c := range p.changes {
		if c.live == nil {
			p.missing = append(p.missing, c.desired)
		}
	}
	return err
}

// served goes by what was last discovered.
func (p *Plan) served(ctx context.Context, c *change) bool {
	served, err := p.Target.APIs.Since(ctx, time.Time{})
	if err != nil {
		return false
	}
	_, ok := served.Resource(c.ref.GroupVersionKind)
	return ok
}

// admit refuses an object that can be seen to fail without asking the server.
func (p *Plan) admit(ctx context.Context, c *change) error {
	if !p.brings(c) && !p.served(ctx, c) {
		return fmt.Errorf("%s: %w; install its CRD first and name that service in spec.dependency, or use a chart that fits this cluster",
			c.ref, &kube.NotServedError{Kind: c.ref.GroupVersionKind})
	}
	if c.live == nil {
		return nil
	}
	return p.checkOwner(ctx, c.live, c.known)
}

// FindsObjects reports whether an object of the manifest exists already.
func (p *Plan) FindsObjects() bool {
	return slices.ContainsFunc(p.changes, func(c *change) bool { return c.live != nil })
}

// Reread takes a new look at the objects, which a hook may have changed.
func (p *Plan) Reread(ctx context.Context) error {
	p.checked = false
	return p.read(ctx, p.changes)
}

// ApplyCRDs writes the chart's crds/ folders, and waits until their kinds are served.
func (p *Plan) ApplyCRDs(ctx context.Context) error {
	err := each(ctx, p.crds, func(ctx context.Context, c *change) error {
		_, err := p.write(ctx, c, false)
		return err
	})
	if err != nil {
		return err
	}
	return p.awaitServed(ctx, p.crds)
}

// Apply writes the objects in the manifest's order, those of one kind together.
func (p *Plan) Apply(ctx context.Context) error {
	for rest := p.changes; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(c *change) bool { return c.ref.Kind != rest[0].ref.Kind })
		if n < 0 {
			n = len(rest)
		}
		if err := each(ctx, rest[:n], p.applyOne); err != nil {
			return err
		}
		if err := p.awaitServed(ctx, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (p *Plan) applyOne(ctx context.Context, c *change) error {
	done, err := p.write(ctx, c, false)
	// A kind is in discovery a moment before every API server handles it.
	for wait := 50 * time.Millisecond; apierrors.IsNotFound(err) && wait < 2*time.Second && p.brings(c); wait *= 2 {
		sleep(ctx, wait)
		done, err = p.write(ctx, c, false)
	}
	if err == nil {
		p.applied.Store(c, cmp.Or(done.result, c.live))
	}
	return err
}

func (p *Plan) brings(c *change) bool {
	_, own := p.brought[c.ref.GroupVersionKind]
	_, expected := p.Expected.Kinds[c.ref.GroupVersionKind]
	return own || expected
}

// awaitServed returns once the kinds of the CRDs among the changes are in
// discovery, which has no watch.
func (a *Applier) awaitServed(ctx context.Context, changes []*change) error {
	objects := make([]Object, len(changes))
	for i, c := range changes {
		objects[i] = c.desired
	}
	deadline := time.Now().Add(servedWithin)
	for kind := range kube.KindsOf(objects) {
		var since time.Time
		for wait := 10 * time.Millisecond; ; wait = min(2*wait, 250*time.Millisecond) {
			served, err := a.Target.APIs.Since(ctx, since)
			if err != nil {
				return err
			}
			if _, ok := served.Resource(kind); ok {
				break
			}
			if since = time.Now(); since.After(deadline) || !sleep(ctx, wait) {
				return fmt.Errorf("%w, although its CRD was written; see the CRD's conditions", &kube.NotServedError{Kind: kind})
			}
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Dropped names the objects of the past that the new manifest lacks.
func (p *Plan) Dropped() []kube.Ref {
	wanted := slices.Clone(p.hooks)
	for _, c := range slices.Concat(p.changes, p.crds) {
		wanted = append(wanted, c.ref)
	}
	return p.past.without(wanted)
}

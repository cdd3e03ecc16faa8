package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
)

// Survivors returns those of some objects that show that the release runs.
//
// What an uninstall leaves behind shows nothing. Nor do objects that have no
// namespace, if the release had others: it was their namespace that was deleted.
func (a *Applier) Survivors(ctx context.Context, refs []kube.Ref) ([]Object, error) {
	if slices.ContainsFunc(refs, func(ref kube.Ref) bool { return ref.Namespace == a.Release.Namespace }) {
		refs = slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool { return ref.Namespace != a.Release.Namespace })
	}
	found, err := a.readAll(ctx, refs)
	return slices.DeleteFunc(found, func(live Object) bool {
		return live == nil || live.GetDeletionTimestamp() != nil || neverDeleted(kube.RefOf(live)) || keeps(live) ||
			live.GetAnnotations()[annotationName] == "" || ownerOf(live) != a.self()
	}), err
}

// Missing returns those of some objects that do not exist, apart from any that driftIgnore leaves alone whole.
func (a *Applier) Missing(ctx context.Context, objects []Object) (missing []Object, err error) {
	found, err := a.readAll(ctx, Refs(objects))
	for i := 0; err == nil && i < len(objects); i++ {
		if found[i] == nil && !slices.Contains(a.Ignore.paths(objects[i]), "") {
			missing = append(missing, objects[i])
		}
	}
	return missing, err
}

// CRDExists reads only a CRD's metadata, since its schema may be large.
func (a *Applier) CRDExists(ctx context.Context, name string) (bool, error) {
	_, err := a.Target.Metadata.Resource(kube.CRDs).Get(ctx, name, metav1.GetOptions{})
	return err == nil, client.IgnoreNotFound(err)
}

// Origin is the part of a chart that an object came from. It decides how the object is marked.
type Origin int

// The origins.
const (
	FromManifest Origin = iota
	FromCRDs
	FromHook
)

// Create makes an object that was found missing, and waits until the kinds that it brings are served.
func (a *Applier) Create(ctx context.Context, obj Object, origin Origin) error {
	c := &change{ref: kube.RefOf(obj), desired: obj.DeepCopy()}
	switch origin {
	case FromManifest:
		c.desired = a.own(obj)
	case FromCRDs:
		setMeta(c.desired, "annotations", serviceconfig.AnnotationCRDsOf, a.self())
	case FromHook:
		setMeta(c.desired, "annotations", serviceconfig.AnnotationHookOf, a.self())
	}
	if _, err := a.writeOnce(ctx, c, nil); client.IgnoreAlreadyExists(err) != nil {
		return describe(ctx, c, err)
	}
	return a.awaitServed(ctx, []*change{c})
}

// readAll returns the live objects in the order of refs, with nil for one that does not exist.
func (a *Applier) readAll(ctx context.Context, refs []kube.Ref) ([]Object, error) {
	changes := make([]*change, len(refs))
	for i, ref := range refs {
		changes[i] = &change{ref: ref}
	}
	err := each(ctx, changes, func(ctx context.Context, c *change) (err error) {
		c.live, err = a.Target.Read(ctx, c.ref)
		return err
	})
	found := make([]Object, len(refs))
	for i, c := range changes {
		found[i] = c.live
	}
	return found, err
}

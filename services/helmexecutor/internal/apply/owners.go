package apply

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

var (
	claims  = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	volumes = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumes"}
)

// ownersFollowed bounds the way from a claim up to what takes it along.
const ownersFollowed = 6

// ownedVolumes finds the claims and volumes that garbage collection would delete with some objects, by the objects' UIDs.
func (a *Applier) ownedVolumes(ctx context.Context, doomed []Object) (map[types.UID][]kube.Ref, error) {
	g := ownerGraph{target: a.Target, doomed: map[types.UID]bool{}, roots: map[types.UID]types.UID{}}
	namespaces := map[string]bool{}
	for _, obj := range doomed {
		// Of the kinds that have no namespace, only a custom one has a controller that makes volumes.
		if g.doomed[obj.GetUID()] = true; obj.GetNamespace() != "" || !kube.BuiltIn(obj.GroupVersionKind().Group) {
			namespaces[obj.GetNamespace()] = true
		}
	}
	owned := map[types.UID][]kube.Ref{}
	search := func(resource schema.GroupVersionResource, kind, namespace string) error {
		list, err := a.Target.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		for i := 0; err == nil && i < len(list.Items); i++ {
			item := &list.Items[i]
			var root types.UID
			if root, err = g.rootOf(ctx, item, ownersFollowed); root == "" && err == nil && namespace == "" && item.Namespace != "" {
				root, err = g.rootThrough(ctx, kube.CoreRef("Namespace", "", item.Namespace), types.UID(item.Namespace), ownersFollowed)
			}
			if root != "" {
				owned[root] = append(owned[root], kube.CoreRef(kind, item.Namespace, item.Name))
			}
		}
		if err != nil {
			return fmt.Errorf("find out which %s would be deleted: %w", resource.Resource, err)
		}
		return nil
	}
	if namespaces[metav1.NamespaceAll] {
		return owned, errors.Join(search(claims, health.Claim.Kind, ""), search(volumes, volumeKind.Kind, ""))
	}
	for namespace := range namespaces {
		if err := search(claims, health.Claim.Kind, namespace); err != nil {
			return nil, err
		}
	}
	return owned, nil
}

// ownerGraph follows owner references upwards, and reads each owner once.
type ownerGraph struct {
	target kube.Target
	doomed map[types.UID]bool
	// roots has the doomed object above each owner that has been read, or "".
	roots map[types.UID]types.UID
}

// rootOf returns the doomed object that owns obj, directly or not, or "".
func (g ownerGraph) rootOf(ctx context.Context, obj metav1.Object, depth int) (types.UID, error) {
	for _, owner := range obj.GetOwnerReferences() {
		ref := kube.Ref{GroupVersionKind: schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind), Namespace: obj.GetNamespace(), Name: owner.Name}
		switch {
		case ref.GroupKind() == health.Pod: // an ephemeral volume goes with every restart
		case g.doomed[owner.UID]:
			return owner.UID, nil
		case depth > 0:
			if root, err := g.rootThrough(ctx, ref, owner.UID, depth-1); root != "" || err != nil {
				return root, err
			}
		}
	}
	return "", nil
}

func (g ownerGraph) rootThrough(ctx context.Context, owner kube.Ref, key types.UID, depth int) (types.UID, error) {
	if root, known := g.roots[key]; known {
		return root, nil
	}
	g.roots[key] = ""
	live, err := g.target.Read(ctx, owner)
	if live != nil {
		g.roots[key], err = g.rootOf(ctx, live, depth)
	}
	return g.roots[key], err
}

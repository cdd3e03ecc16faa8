package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// Resource is how one kind is reached.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// NotServedError says that the cluster does not serve a kind.
type NotServedError struct{ Kind schema.GroupVersionKind }

func (e *NotServedError) Error() string {
	return fmt.Sprintf("the cluster does not serve the kind %s in %s", e.Kind.Kind, e.Kind.GroupVersion())
}

// IsNotServed reports whether err holds a NotServedError.
func IsNotServed(err error) bool {
	var notServed *NotServedError
	return errors.As(err, &notServed)
}

// Served is what the cluster served at one moment. It never changes.
type Served struct {
	Version version.Info
	// Names are the group versions and "group/version/Kind" pairs, sorted, as
	// Helm shows them to a chart.
	Names []string
	// Broken are the group versions whose server did not answer. What was known
	// of them before is still listed.
	Broken []schema.GroupVersion

	asked     time.Time
	kinds     map[schema.GroupVersionKind]Resource
	preferred map[schema.GroupKind]string
}

// Resource returns the resource of a kind in exactly that version.
func (s *Served) Resource(kind schema.GroupVersionKind) (Resource, bool) {
	r, ok := s.kinds[kind]
	return r, ok
}

// Has reports whether a group version is served.
func (s *Served) Has(gv schema.GroupVersion) bool {
	_, found := slices.BinarySearch(s.Names, gv.String())
	return found
}

// AnyVersion returns the resource of a kind in that version, or else in one that is served.
func (s *Served) AnyVersion(kind schema.GroupVersionKind) (Resource, bool) {
	if r, ok := s.kinds[kind]; ok {
		return r, true
	}
	kind.Version = s.preferred[kind.GroupKind()]
	return s.Resource(kind)
}

// discoverWithin bounds one round of discovery, which an aggregated API may keep waiting.
const discoverWithin = 30 * time.Second

// APIs caches discovery.
type APIs struct {
	source discovery.DiscoveryInterfaceWithContext
	last   atomic.Pointer[Served]
	// refreshing is full while a caller asks the cluster.
	refreshing chan struct{}
}

// Since returns what the cluster served at the given time or later. Callers
// that ask together share one request. The zero time accepts any earlier
// answer, and an answer that will do never waits for a refresh.
func (a *APIs) Since(ctx context.Context, t time.Time) (*Served, error) {
	if last := a.last.Load(); last.askedSince(t) {
		return last, nil
	}
	select {
	case a.refreshing <- struct{}{}:
		defer func() { <-a.refreshing }()
	case <-ctx.Done():
		return nil, fmt.Errorf("discover the cluster's APIs: %w", context.Cause(ctx))
	}
	last := a.last.Load()
	if last.askedSince(t) {
		return last, nil
	}
	bounded, cancel := context.WithTimeout(ctx, discoverWithin)
	defer cancel()
	served, err := discover(bounded, a.source, last)
	// A caller that gives up must not make the groups that were still to come look broken.
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, fmt.Errorf("discover the cluster's APIs: %w", err)
	}
	a.last.Store(served)
	return served, nil
}

func (s *Served) askedSince(t time.Time) bool { return s != nil && !s.asked.Before(t) }

// Find returns the resource of a kind, in another version if that one is not
// served. It asks the cluster again before it gives a NotServedError.
func (a *APIs) Find(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	var served *Served
	for _, since := range []time.Time{{}, time.Now()} {
		var err error
		if served, err = a.Since(ctx, since); err != nil {
			return Resource{}, err
		}
		if r, ok := served.Resource(kind); ok {
			return r, nil
		}
	}
	if r, ok := served.AnyVersion(kind); ok {
		return r, nil
	}
	if slices.Contains(served.Broken, kind.GroupVersion()) {
		return Resource{}, fmt.Errorf("the API %s does not answer", kind.GroupVersion())
	}
	return Resource{}, &NotServedError{kind}
}

func discover(ctx context.Context, source discovery.DiscoveryInterfaceWithContext, before *Served) (*Served, error) {
	asked := time.Now()
	info, err := source.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	_, lists, err := source.ServerGroupsAndResourcesWithContext(ctx)
	broken, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	s := &Served{
		Version: *info, Broken: slices.Collect(maps.Keys(broken)), asked: asked,
		kinds: map[schema.GroupVersionKind]Resource{}, preferred: map[schema.GroupKind]string{},
	}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		s.Names = append(s.Names, list.GroupVersion)
		for _, r := range list.APIResources {
			s.Names = append(s.Names, list.GroupVersion+"/"+r.Kind)
			if !strings.Contains(r.Name, "/") {
				s.add(gv.WithKind(r.Kind), Resource{gv.WithResource(r.Name), r.Namespaced})
			}
		}
	}
	if before != nil {
		for kind, r := range before.kinds {
			if gv := kind.GroupVersion(); broken[gv] != nil {
				s.Names = append(s.Names, gv.String(), gv.String()+"/"+kind.Kind)
				s.add(kind, r)
			}
		}
	}
	slices.Sort(s.Names)
	s.Names = slices.Compact(s.Names)
	return s, nil
}

func (s *Served) add(kind schema.GroupVersionKind, r Resource) {
	s.kinds[kind] = r
	best, ok := s.preferred[kind.GroupKind()]
	if !ok || version.CompareKubeAwareVersionStrings(kind.Version, best) > 0 {
		s.preferred[kind.GroupKind()] = kind.Version
	}
}

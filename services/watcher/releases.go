package watcher

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

// releases is the subject of Helm releases: the three kinds, the objects of the
// releases, and whatever those refer to.
type releases struct {
	*watcher
	configs summaryCache[config]
	patches summaryCache[patch]
	repos   summaryCache[repo]
	kinds   map[schema.GroupKind]*kindStream
	sources *sources

	// Service configs, by what they refer to.
	holders      index[kube.Ref] // the IDs in their inventories
	readers      index[kube.Ref] // their valuesFrom
	claimants    index[api.ReleaseReference]
	dependents   index[string]
	classUsers   index[string]
	classMembers index[string]
	// Repositories, by their Secret.
	logins index[kube.Ref]
	// Patches, by their target.
	patched index[string]

	fingerprints map[storage.RecordID]string

	windows *windows
}

func watchReleases(w *watcher) {
	r := &releases{
		watcher: w,
		configs: summaryCache[config]{}, patches: summaryCache[patch]{}, repos: summaryCache[repo]{},
		kinds:   map[schema.GroupKind]*kindStream{},
		holders: index[kube.Ref]{}, readers: index[kube.Ref]{}, logins: index[kube.Ref]{},
		claimants:  index[api.ReleaseReference]{},
		dependents: index[string]{}, classUsers: index[string]{}, classMembers: index[string]{},
		patched: index[string]{}, fingerprints: map[storage.RecordID]string{},
	}
	w.outbox.triage = r.triage
	r.sources = watchSources(w)
	w.resyncs = append(w.resyncs, r.resync)
	w.watchRequired(w.whole(serviceconfig.Resource), r.configs.handler(typed(w, summarizeConfig), r.configChanged, r.resync))
	w.watchRequired(w.whole(serviceconfig.PatchResource), r.patches.handler(typed(w, summarizePatch), r.patchChanged, r.resync))
	w.watchRequired(w.whole(serviceconfig.RepoResource), r.repos.handler(typed(w, r.summarizeRepo), r.repoChanged, r.resync))
	r.windows = watchWindows(r)
	r.watchFingerprints()
	r.watchSurroundings()
	r.offerMetrics()
}

func (r *releases) resync() {
	for name := range r.repos {
		r.wakeRepo(name.Name, resync)
	}
	for _, p := range r.patches {
		r.wake(bus.QueueMerge, resync, p.target)
	}
	for _, queue := range []bus.Queue{bus.QueueMerge, bus.QueueReleases, bus.QueueHealth, bus.QueueDrift} {
		r.wakeWhere(queue, resync, func(*config) bool { return true })
	}
}

func (r *releases) config(name string) *config { return r.configs[types.NamespacedName{Name: name}] }

// wake sends an event for each named service config.
func (r *releases) wake(queue bus.Queue, cause eventsv1.Cause, names ...string) {
	for _, name := range names {
		event := bus.Event{Key: bus.Key{Kind: api.KindServiceConfig, Name: name}, Cause: cause}
		c := r.config(name)
		if c == nil {
			r.outbox.add(queue, event, "")
			continue
		}
		event.Generation = c.forMerger.generation
		switch {
		case queue == bus.QueueHealth && c.writing:
			// Most operations end sooner, which is an event of its own.
			r.debounce("writing/"+name, podsSettle, func() {
				if c := r.config(name); c != nil && c.writing {
					r.outbox.add(queue, event, c.trace)
				}
			})
		case r.catchingUp && c.mayWait(queue):
			r.outbox.addLowPriority(queue, event)
		case queue == bus.QueueMerge:
			// A merge is the start of a change, and so of its trace.
			r.outbox.add(queue, event, "")
		default:
			r.outbox.add(queue, event, c.trace)
		}
	}
}

func (r *releases) wakeWhere(queue bus.Queue, cause eventsv1.Cause, matches func(*config) bool) {
	r.catchUp(func() {
		// Those that are not ready lead, also among the events of low priority.
		for _, atRest := range []bool{false, true} {
			for name, c := range r.configs {
				if c.atRest() == atRest && matches(c) {
					r.wake(queue, cause, name.Name)
				}
			}
		}
	})
}

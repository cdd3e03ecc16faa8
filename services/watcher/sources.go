package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

const (
	// editsSettle folds the edits of a Source's objects, and bounds a fight over one.
	editsSettle = 250 * time.Millisecond
	// releasesSettle folds the changes of a Source's releases. That the last has become ready is told at once.
	releasesSettle = 2 * time.Second
)

var sourceReady = prometheus.NewDesc("wheelhouse_source_ready",
	"1 while a Source has applied its latest commit and its releases are ready for it. The reason is that of the condition Ready.", []string{"source", "reason"}, nil)

// sources wakes a Source when it, its keys, an object that it applied or one of its releases changes.
// Sources are watched only while their CRD exists, and their objects only while there is a Source.
type sources struct {
	*watcher
	all    summaryCache[sourceSummary]
	served map[schema.GroupResource]bool // the custom kinds whose CRD exists
	// users finds Sources by their Secrets.
	users index[kube.Ref]
	// followers finds Sources by the releases that they wait for and have not declared.
	followers index[string]
	// unready counts, by Source, its own service configs that are not ready for their commit.
	unready     map[string]int
	stopSources func()
	stopObjects map[schema.GroupResource]func()
}

// sourceSummary is what the watcher keeps of a Source.
type sourceSummary struct {
	// A change of request asks for a look at the remote.
	request, approved, latest string
	applied, ready            bool
	reason                    string
	secrets                   []kube.Ref
	otherReleases             []string
}

// appliedObject is what the watcher keeps of an object that a Source has applied.
type appliedObject struct{ source, content string }

// forSource is what a Source must be woken for of a service config.
type forSource struct {
	// owner is the Source that has applied it.
	owner, content string
	done, holds    bool
}

func summarizeForSource(ssc *api.ShturvalServiceConfig) forSource {
	f := forSource{owner: ssc.Labels[v1alpha1.LabelSource], done: sourcesync.CarriedOut(ssc), holds: ssc.Status.Release != nil}
	if f.owner != "" {
		f.content = sourcesync.Fingerprint(ssc)
	}
	return f
}

func watchSources(w *watcher) *sources {
	s := &sources{
		watcher: w, all: summaryCache[sourceSummary]{}, served: map[schema.GroupResource]bool{},
		users: index[kube.Ref]{}, followers: index[string]{}, unready: map[string]int{}, stopObjects: map[schema.GroupResource]func(){},
	}
	custom := map[string]schema.GroupResource{}
	for _, kind := range sourcesync.Kinds() {
		if resource := kind.Resource.GroupResource(); kind.Custom() {
			custom[resource.String()] = resource
		}
	}
	w.resyncs = append(w.resyncs, s.resync)
	w.watchShared(kube.CRDs, summaryCache[schema.GroupResource]{}.handler(func(crd metav1.Object) *schema.GroupResource {
		if resource, ours := custom[crd.GetName()]; ours {
			return &resource
		}
		return nil
	}, s.crdChanged, nil))
	w.watchShared(kube.Secrets, handler{keeps: keepsNone, listed: func([]metav1.Object) { s.resync() }, seen: func(obj metav1.Object, _ bool) {
		for _, name := range s.users[kube.CoreRef("Secret", obj.GetNamespace(), obj.GetName())] {
			s.wake(bus.RemoteKey(name), related)
		}
	}})
	return s
}

func (s *sources) crdChanged(_ types.NamespacedName, was, is *schema.GroupResource) {
	if was != nil && is != nil {
		return
	}
	resource := *cmp.Or(is, was)
	s.served[resource] = is != nil
	if resource == sourcesync.Resource.GroupResource() {
		objects := s.all.handler(typed(s.watcher, s.summarize), s.sourceChanged, s.resync)
		if is != nil {
			s.stopSources = s.watch(s.whole(sourcesync.Resource), objects)
		} else {
			s.stopSources()
			objects.listed(nil)
		}
	}
	s.watchObjects()
	s.wakeUnapplied()
}

func (s *sources) summarize(src *v1alpha1.Source) *sourceSummary {
	summary := &sourceSummary{
		request:  fmt.Sprint(src.UID, src.Generation, sourcesync.Requests(src), src.Annotations[api.AnnotationReconcile]),
		approved: src.Annotations[api.AnnotationApprove], latest: src.Status.LatestCommit,
		applied: meta.IsStatusConditionTrue(src.Status.Conditions, v1alpha1.ConditionApplied),
		secrets: sourcesync.Secrets(src, s.Settings.Namespace), otherReleases: src.Status.OtherReleases,
	}
	verdict := sourcesync.Readiness(src)
	summary.ready, summary.reason = verdict.Ready, verdict.Reason
	return summary
}

func (s *sources) sourceChanged(key types.NamespacedName, was, is *sourceSummary) {
	was, is = cmp.Or(was, &sourceSummary{}), cmp.Or(is, &sourceSummary{})
	s.users.move(key.Name, was.secrets, is.secrets)
	s.followers.move(key.Name, was.otherReleases, is.otherReleases)
	s.watchObjects()
	if was.request != is.request {
		s.wake(bus.RemoteKey(key.Name), changed)
	} else if was.approved != is.approved || !slices.Equal(was.otherReleases, is.otherReleases) {
		s.wake(bus.ClusterKey(key.Name), changed)
	}
	if was.request != is.request || was.latest != is.latest {
		s.wakeUnapplied(key.Name) // it may have let go of an object that another waits for
	}
}

// watchObjects keeps one stream for each kind that a Source may have applied. The releases have one for service configs.
func (s *sources) watchObjects() {
	for _, kind := range sourcesync.Kinds() {
		resource := kind.Resource.GroupResource()
		needed := len(s.all) > 0 && (s.served[resource] || !kind.Custom()) && kind.Resource != serviceconfig.Resource
		switch stop, running := s.stopObjects[resource]; {
		case needed && !running:
			objects := summaryCache[appliedObject]{}.handler(summarizeApplied, s.objectChanged, s.checkObjects)
			s.stopObjects[resource] = s.watch(s.metadata(kind.Resource, v1alpha1.LabelSource), objects)
		case running && !needed:
			stop()
			delete(s.stopObjects, resource)
		}
	}
}

func summarizeApplied(obj metav1.Object) *appliedObject {
	content := sourcesync.Fingerprint(obj)
	if obj.GetGeneration() == 0 {
		content = digest.Of(content, obj.GetResourceVersion()) // its kind counts no generations
	}
	return &appliedObject{obj.GetLabels()[v1alpha1.LabelSource], content}
}

func (s *sources) objectChanged(_ types.NamespacedName, was, is *appliedObject) {
	if was, is = cmp.Or(was, &appliedObject{}), cmp.Or(is, &appliedObject{}); *was != *is {
		s.wakeAfter(editsSettle, was.source, is.source)
	}
}

func (s *sources) configChanged(name string, was, is forSource) {
	if was == is {
		return
	}
	s.wakeAfter(editsSettle, s.followers[name]...)
	if was.owner != is.owner || was.content != is.content {
		s.wakeAfter(editsSettle, was.owner, is.owner)
	}
	if was.owner != "" && !was.done {
		s.unready[was.owner]--
	}
	if is.owner != "" && !is.done {
		s.unready[is.owner]++
	}
	for _, owner := range []string{was.owner, is.owner} {
		if s.unready[owner] > 0 {
			s.debounce("releases of "+owner, releasesSettle, func() {
				if s.unready[owner] > 0 {
					s.wakeAfter(0, owner)
				}
			})
		} else if delete(s.unready, owner); !was.done || was.holds != is.holds {
			s.wakeAfter(0, owner)
		}
	}
}

func (s *sources) wakeAfter(delay time.Duration, names ...string) {
	for i, name := range names {
		switch {
		case s.all[types.NamespacedName{Name: name}] == nil || i > 0 && name == names[0]:
		case delay == 0:
			s.wake(bus.ClusterKey(name), related)
		default:
			s.debounce("edits of "+name, delay, func() { s.wake(bus.ClusterKey(name), related) })
		}
	}
}

func (s *sources) wakeUnapplied(except ...string) {
	for key, src := range s.all {
		if !src.applied && (len(except) == 0 || key.Name != except[0]) {
			s.wake(bus.ClusterKey(key.Name), related)
		}
	}
}

func (s *sources) resync() {
	for key := range s.all {
		s.wake(bus.RemoteKey(key.Name), resync)
	}
	s.checkObjects()
}

func (s *sources) checkObjects() {
	for key := range s.all {
		s.wakeAfter(editsSettle, key.Name)
	}
}

func (s *sources) wake(key bus.Key, cause eventsv1.Cause) {
	s.outbox.add(bus.QueueSources, bus.Event{Key: key, Cause: cause}, "")
}

func (s *sources) metrics() (all []prometheus.Metric) {
	for key, src := range s.all {
		all = append(all, prometheus.MustNewConstMetric(sourceReady, prometheus.GaugeValue, telemetry.Flag(src.ready), key.Name, src.reason))
	}
	return all
}

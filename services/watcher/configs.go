package watcher

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// config is what the watcher keeps of a service config. Each small struct is
// what one kind of reader must be woken for; none holds that reader's own writes.
type config struct {
	forMerger struct {
		uid        types.UID
		generation int64
		classLabel string
		commit     string
	}
	forExecutor struct {
		revision          int64
		merged            bool
		deletedGeneration int64
		reconcileRequest  string
		requests          serviceconfig.Requests
		// passedTrial is the last revision that became healthy under onFailure: rollback.
		passedTrial int
		// testsDue is the revision that is healthy and has yet to be tested.
		testsDue    int
		testRequest string
	}
	forProber struct {
		revision, generation int64
		helmRevision         int
		mode                 api.Mode
		conditions           string
		applying             string
		requests             serviceconfig.Requests
	}
	forDependents struct {
		ready             bool
		generation        int64
		revision          int64
		helmRevision      int
		valuesFrom, class string
	}
	forSource forSource

	forWindows forWindows

	node      serviceconfig.Node
	claims    []api.ReleaseReference
	sources   []kube.Ref
	inventory []kube.Ref
	// replacing are the objects whose deletion an upgrade waits for, as inventory entries.
	replacing []string

	state   releaseState
	settled settled
	// forNotifiers is a digest of what a message may tell.
	forNotifiers string

	repo, namespace, trace string
	waits                  bool // for a dependency
	writing                bool // its objects are being written
	uninstalling           bool // they are being deleted
	followsAPIs            bool
	ownChecks              bool // it has healthChecks
}

// atRest reports whether it is ready for its spec.
func (c *config) atRest() bool {
	return c.forDependents.ready && c.forDependents.generation == c.forMerger.generation
}

func summarizeConfig(ssc *api.ShturvalServiceConfig) *config {
	s := &ssc.Status
	c := &config{
		node: serviceconfig.NodeOf(ssc), claims: []api.ReleaseReference{serviceconfig.WantedRelease(ssc)},
		inventory: kube.ParseInventory(s.Inventory),
		repo:      ssc.Spec.RepoName, namespace: ssc.Spec.Namespace, trace: serviceconfig.OpenTrace(ssc),
		followsAPIs: s.FollowsAPIs, ownChecks: len(ssc.Spec.HealthChecks) > 0, state: stateOf(ssc), settled: summarizeSettled(ssc),
	}
	c.forMerger.uid, c.forMerger.generation, c.forMerger.classLabel = ssc.UID, ssc.Generation, ssc.Labels[api.LabelClass]

	c.forExecutor.revision, c.forExecutor.reconcileRequest = s.AppliedRevision, ssc.Annotations[api.AnnotationReconcile]+" "+ssc.Annotations[api.AnnotationApprove]
	c.forMerger.commit, c.forSource = serviceconfig.CommitState(ssc), summarizeForSource(ssc)
	c.forProber.applying, _ = serviceconfig.Applying(ssc)
	c.forExecutor.merged = meta.IsStatusConditionTrue(s.Conditions, api.ConditionPatch) && c.forProber.applying == ""
	c.forExecutor.requests, c.forProber.requests, c.replacing = serviceconfig.RequestsOf(ssc), serviceconfig.RequestsOf(ssc), s.AwaitingReplacement
	if options, _ := serviceconfig.ParseOptions(&ssc.Spec, serviceconfig.Options{}); options.Rollback && s.HealthyHelmRevision > 1 {
		c.forExecutor.passedTrial = s.HealthyHelmRevision
	}
	c.forExecutor.testRequest, c.forWindows = serviceconfig.TestRequest(ssc), summarizeForWindows(ssc)
	if tests, untested := serviceconfig.Untested(ssc); untested && tests.Reason == api.ReasonTesting && serviceconfig.RunsHealthy(ssc) {
		c.forExecutor.testsDue = s.HelmRevision
	}
	if ssc.DeletionTimestamp != nil {
		c.forExecutor.deletedGeneration = ssc.Generation
	}

	c.forProber.revision, c.forProber.helmRevision, c.forProber.mode = s.InstalledRevision, s.HelmRevision, s.CurrentMode
	for _, condition := range s.Conditions {
		switch condition.Type {
		case api.ConditionInstall, api.ConditionUninstall:
			c.forProber.generation = max(c.forProber.generation, condition.ObservedGeneration)
			c.forProber.conditions += fmt.Sprint(condition.Type, condition.Status)
			c.waits = c.waits || condition.Reason == api.ReasonWaitingInstallDependency
			c.uninstalling = c.uninstalling || condition.Reason == api.ReasonServiceUninstalling
		case api.ConditionTested:
			c.forProber.conditions += fmt.Sprint(condition.Type, condition.Status)
		case api.ConditionSuspended:
			c.forProber.conditions += condition.Type
		case api.ConditionPatch:
			if condition.Reason == api.ReasonPatchFailed {
				c.forProber.conditions += fmt.Sprint(condition.Reason, condition.ObservedGeneration)
			}
		}
	}

	c.forNotifiers = summarizeForNotifiers(ssc)
	c.writing = meta.IsStatusConditionPresentAndEqual(s.Conditions, api.ConditionInstall, metav1.ConditionUnknown)

	c.forDependents.class = ssc.Labels[api.LabelClass]
	if s.Ready {
		c.forDependents.ready, c.forDependents.generation = true, s.ObservedGeneration
		c.forDependents.revision, c.forDependents.helmRevision, c.forDependents.valuesFrom = s.AppliedRevision, s.HelmRevision, s.InstalledValuesFrom
	}

	if s.Release != nil && *s.Release != c.claims[0] {
		c.claims = append(c.claims, *s.Release)
	}
	for _, source := range ssc.Spec.ValuesFrom {
		c.sources = append(c.sources, serviceconfig.SourceRef(ssc, source))
	}
	return c
}

func (r *releases) configChanged(key types.NamespacedName, was, is *config) {
	name := key.Name
	cameOrWent := was == nil || is == nil || was.forMerger.uid != is.forMerger.uid
	exists := is != nil
	if was == nil {
		was = &config{}
	}
	if is == nil {
		is = &config{}
	}
	r.readers.move(name, was.sources, is.sources)
	r.claimants.move(name, was.claims, is.claims)
	r.dependents.move(name, was.node.Dependencies, is.node.Dependencies)
	r.classUsers.move(name, was.node.Classes, is.node.Classes)
	r.classMembers.move(name, []string{was.node.Class}, []string{is.node.Class})
	delete(r.classMembers, "")
	r.inventoryChanged(name, was.inventory, is.inventory)
	r.notifiers.releaseChanged(was.forNotifiers, is.forNotifiers, len(r.configs))

	if was.forMerger != is.forMerger {
		r.wake(bus.QueueMerge, changed, name)
	}
	// Input that has yet to be merged is none of the executor's.
	if was.forExecutor != is.forExecutor && (is.forExecutor.merged || is.forExecutor.deletedGeneration != 0 || was.forExecutor.requests != is.forExecutor.requests) {
		r.wake(bus.QueueReleases, changed, name)
	}
	// An object that a removal waits for may have gone before it was known to be this release's.
	if is.node.BeingRemoved && is.node.Holds && !slices.Equal(was.inventory, is.inventory) {
		r.wake(bus.QueueReleases, related, name)
	}
	switch {
	case !cameOrWent && was.forProber.helmRevision != is.forProber.helmRevision && !is.forDependents.ready && !is.ownChecks && r.rollsOut(is.inventory):
		r.probeLater(name)
	case exists && (was.forProber != is.forProber || !slices.Equal(was.inventory, is.inventory)):
		r.wake(bus.QueueHealth, changed, name)
	}
	// New input that made no Helm revision may have ended manual mode, or changed driftIgnore.
	resumed := was.forProber.revision != is.forProber.revision && was.forProber.helmRevision == is.forProber.helmRevision
	resumed = resumed || was.forExecutor.requests.Suspended != is.forExecutor.requests.Suspended || len(is.replacing) < len(was.replacing)
	resumed = resumed || was.uninstalling && !is.uninstalling // the uninstall has failed, and drift went unheeded meanwhile
	if is.forProber.helmRevision > 0 && (resumed || was.forExecutor.reconcileRequest != is.forExecutor.reconcileRequest) {
		r.wake(bus.QueueDrift, changed, name)
	}
	r.windows.configChanged(name, was, is)
	r.wakeRelated(name, was, is, cameOrWent)
	r.sources.configChanged(name, was.forSource, is.forSource)
}

// wakeRelated wakes the executor for the service configs that may be waiting for this one.
func (r *releases) wakeRelated(name string, was, is *config, cameOrWent bool) {
	wake := func(names []string, matches func(*config) bool) {
		for _, other := range names {
			if c := r.config(other); c != nil && other != name && matches(c) {
				r.wake(bus.QueueReleases, related, other)
			}
		}
	}
	// A dependent that does not wait yet may be about to, so all are woken.
	anyone := func(*config) bool { return true }
	if cameOrWent || was.forDependents != is.forDependents && is.forDependents.ready {
		wake(r.dependents[name], anyone)
		wake(r.classUsers[is.node.Class], anyone)
	}

	reordered := !slices.Equal(was.node.Dependencies, is.node.Dependencies) || !slices.Equal(was.node.Classes, is.node.Classes) ||
		was.node.Class != is.node.Class
	edited, closesCycle := reordered && was.forMerger.uid != "", false
	if reordered && !edited && !r.catchingUp {
		beneath, _ := r.beneath(is.node)
		closesCycle = slices.Contains(beneath, name)
	}
	if edited || closesCycle {
		// The edit may have opened a cycle anywhere along it.
		r.wakeWhere(bus.QueueReleases, related, func(c *config) bool { return c.waits })
	}
	moved := cameOrWent || was.node.Holds != is.node.Holds || was.node.BeingRemoved != is.node.BeingRemoved || was.node.Critical != is.node.Critical
	if moved || reordered {
		// Outside a cycle, a removal waits for its direct dependents alone, and for as long as they hold their releases.
		freed, cyclic := r.beneath(was.node)
		switch {
		case cyclic || edited && !cameOrWent:
		case is.node.Holds && !cameOrWent:
			freed = nil
		default:
			freed = r.needs(was.node)
		}
		wake(slices.Concat(freed, r.classMembers[is.node.Class]), func(c *config) bool { return c.node.BeingRemoved && c.node.Holds })
	}
	// Two that began at one moment both hold the release, until the outcome of one shows who has it.
	if moved || !slices.Equal(was.claims, is.claims) || was.forProber != is.forProber {
		for _, claim := range slices.Concat(was.claims, is.claims) {
			wake(r.claimants[claim], anyone)
		}
	}
}

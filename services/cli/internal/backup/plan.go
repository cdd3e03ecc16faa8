package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Action is what a restore does with one object.
type Action string

// The actions.
const (
	Create    Action = "create"
	Overwrite Action = "overwrite"
	// Present means that the cluster has the object, or one that rightly took its place.
	Present Action = "present"
	// Skip leaves out what would be wrong to load, whatever the user asks for.
	Skip Action = "skip"
	// Differs leaves out what only the user can decide on.
	Differs Action = "differs"
)

// Step is the plan for one object.
type Step struct {
	Ref    kube.Ref
	Action Action
	// Why names what differs, or why the object is left out.
	Why string

	saved, live Object
}

// Writes reports whether the step changes the cluster.
func (s Step) Writes() bool { return s.Action == Create || s.Action == Overwrite }

// Plan has a step for each object of a backup, in the order of loading.
type Plan []Step

// Count is the number of steps with an action.
func (p Plan) Count(action Action) int {
	return len(slices.DeleteFunc(slices.Clone(p), func(s Step) bool { return s.Action != action }))
}

// facts are a backup and what the cluster has of it.
type facts struct {
	saved    []Object
	live     map[kube.Ref]Object
	releases map[api.ReleaseReference]releaseState
	// releaseOfConfig is the release that each service config of the backup names.
	releaseOfConfig map[string]api.ReleaseReference
	// installed has those of these releases that the cluster runs.
	installed map[api.ReleaseReference]bool
}

// NewPlan compares a backup with the cluster. It writes nothing.
func NewPlan(ctx context.Context, c *kube.Client, objects []Object, overwrite bool) (Plan, error) {
	f := facts{
		live: map[kube.Ref]Object{}, releases: map[api.ReleaseReference]releaseState{},
		releaseOfConfig: map[string]api.ReleaseReference{}, installed: map[api.ReleaseReference]bool{},
	}
	for _, obj := range objects {
		f.saved = append(f.saved, portable(obj))
	}
	sortForLoading(f.saved)
	if err := checkCRDs(ctx, c, f.saved); err != nil {
		return nil, err
	}
	records, configs := map[api.ReleaseReference][]Object{}, map[api.ReleaseReference]*api.ShturvalServiceConfig{}
	for _, obj := range f.saved {
		live, err := c.Read(ctx, kube.RefOf(obj))
		if err != nil {
			return nil, err
		}
		if live != nil && live.GetDeletionTimestamp() != nil {
			return nil, fmt.Errorf("%s is being deleted; wait until it has gone, and restore again", idOf(obj))
		}
		f.live[idOf(obj)] = live
		switch roleOf(obj) {
		case helmRecord:
			records[releaseOf(obj)] = append(records[releaseOf(obj)], obj)
		case serviceConfig:
			release := serviceconfig.WantedRelease(asServiceConfig(obj))
			if f.releaseOfConfig[obj.GetName()] = release; live != nil && configs[release] == nil {
				configs[release] = asServiceConfig(live)
			}
			if _, hasRecords := records[release]; !hasRecords {
				records[release] = nil // the cluster may have some
			}
		}
	}
	for release, saved := range records {
		live, err := recordsOf(ctx, c, release)
		if err != nil {
			return nil, err
		}
		if f.installed[release] = isInstalled(live); saved != nil {
			f.releases[release] = compareRelease(release, saved, live, configs[release])
		}
	}
	return f.plan(overwrite), nil
}

// plan does no I/O.
func (f facts) plan(overwrite bool) (plan Plan) {
	risks := f.risks()
	for _, obj := range f.saved {
		obj, dropped := f.withoutStaleRequests(obj)
		s := Step{Ref: idOf(obj), saved: obj, live: f.live[idOf(obj)]}
		if s.Action, s.Why = f.decide(obj, risks[s.Ref], overwrite); s.Writes() && dropped != nil {
			s.Why = strings.TrimPrefix(s.Why+"; without the backup's "+strings.Join(dropped, " and ")+", which was for other records", "; ")
		}
		plan = append(plan, s)
	}
	return plan
}

func checkCRDs(ctx context.Context, c *kube.Client, objects []Object) error {
	var asked, missing []string
	setting := ""
	for _, obj := range objects {
		if slices.Contains(asked, obj.GetKind()) {
			continue
		}
		asked = append(asked, obj.GetKind())
		if _, err := c.APIs.Find(ctx, obj.GroupVersionKind()); kube.IsNotServed(err) {
			if missing = append(missing, obj.GetKind()); obj.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
				setting = " with openvox.enabled=true"
			}
		} else if err != nil {
			return err
		}
	}
	if missing != nil {
		return errors.New("the cluster has no CRD for " + strings.Join(missing, ", ") + "; install the chart shturval-services-crds" + setting + ", and restore again")
	}
	return nil
}

// decide picks the action for one object. risk is why it may not be created unasked, or "".
func (f facts) decide(obj Object, risk string, overwrite bool) (_ Action, why string) {
	live, role, release := f.live[idOf(obj)], roleOf(obj), releaseOf(obj)
	state := f.releases[release]
	// The release's present revision says which objects it has, but not what a hook or an earlier revision has left.
	leftBehind := obj.GetAnnotations()[serviceconfig.AnnotationHookOf] != "" || obj.GetAnnotations()["helm.sh/resource-policy"] == "keep" && live == nil
	isInput := role == serviceConfig || role == patch

	switch {
	case role == namespace && live != nil:
		return Present, ""
	case state.movedOn != "" && !isInput && !leftBehind && role != namespace:
		return Skip, f.movedOn(release)
	case role == helmRecord && (!state.load || live != nil):
		return Present, ""
	case live != nil && (role == keptCopy || role == ticketKeys):
		// These change by themselves, and older ticket keys would end the sessions of the servers that run.
		return Present, ""
	case live != nil && role == notifierLedger:
		return Present, "" // an older one would have messages sent again
	case role == keptCopy:
		// A copy follows its Secret. Loaded beside one that exists, it could replace that Secret's new values.
		if original, _ := secretdef.OriginalOf(obj); f.live[kube.CoreRef("Secret", original.Namespace, original.Name).ID()] != nil {
			return Present, ""
		}
		return Create, ""
	case live == nil && risk != "" && !overwrite:
		return Differs, risk
	case live == nil:
		return Create, risk
	}
	paths := differences(obj, live)
	if len(paths) == 0 {
		return Present, ""
	}
	why = strings.Join(paths, ", ")
	if config := f.savedConfig(configOf(obj)); config != nil && f.wouldUninstall(config) {
		why += "; " + risk
	}
	if !overwrite {
		return Differs, why
	}
	return Overwrite, why
}

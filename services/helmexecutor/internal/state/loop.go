package state

import (
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

const (
	// LoopLimit is how many upgrades in a row a release may cause by itself. A chart may need one or two to settle.
	LoopLimit = 3
	// loopWithin allows for a loop that goes through other releases.
	loopWithin = 10 * time.Second
)

// LoopSource returns the valuesFrom object that the newest revision, or one that it set off, has rewritten so that another upgrade is due.
func LoopSource(o *Observed, d *Desired) *Source {
	last := o.Release.History.Last()
	if last == nil {
		return nil
	}
	m := &last.Metadata
	if m.OwnerUID != o.SSC.UID || m.AppliedRevision != o.SSC.Status.AppliedRevision || m.Input.Chart != d.Input.Chart || m.Input.Values == d.Input.Values {
		return nil
	}
	for i, source := range d.Sources {
		// A hook's Job writes under a name of its own, so only the time tells it from a person.
		byRelease := source.Writer == kube.ExecutorManager && source.WrittenAt.Before(last.EndedAt().Add(loopWithin)) ||
			m.RunsHooks && !source.WrittenAt.After(last.EndedAt())
		if byRelease && !source.WrittenAt.Before(last.CreatedAt()) {
			return &d.Sources[i]
		}
	}
	return nil
}

// LoopCount is how many upgrades in a row the release will have caused, with the next one.
func LoopCount(o *Observed, d *Desired) int {
	if LoopSource(o, d) == nil {
		return 0
	}
	return o.Release.History.Last().Metadata.Loop + 1
}

// Looping returns a wait if the next upgrade would be one too many of a loop.
func Looping(o *Observed, d *Desired) error {
	if LoopCount(o, d) <= LoopLimit {
		return nil
	}
	return o.OutOfSync(status.Waiting(api.ConditionInstall, api.ReasonUpgradeLoop, time.Hour,
		"The upgrades form a loop, and were stopped: each one rewrites %s, which spec.valuesFrom reads. "+
			"Read the value from an object that no chart rewrites, or have the chart keep it with lookup", LoopSource(o, d).Ref), api.ReasonErrorCheckValuesDrift)
}

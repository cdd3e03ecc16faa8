package state

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Request is what a person's annotations ask for next. It comes before Decide, and needs no repository.
type Request string

// The requests.
const (
	NoRequest Request = ""
	// Abort ends the hooks that the newest revision has left running, and holds on it if it has failed.
	Abort Request = "Abort"
	// EndAbort removes an abort that has nothing to hold, or that a rollback follows.
	EndAbort Request = "EndAbort"
	// RollBackTo goes to the revision that the annotation names.
	RollBackTo Request = "RollBackTo"
)

// Requested picks the request that has yet to be carried out. It does no I/O.
func Requested(asked serviceconfig.Requests, history storage.History) Request {
	last := cmp.Or(history.Last(), &storage.Record{})
	done := last.Metadata.Hold
	newRollback := asked.Rollback != "" && asked.Rollback != done.Rollback
	switch {
	case asked.Abort != "" && asked.Abort != done.Abort && (last.Status == storage.Failed || len(last.Metadata.Hooks) > 0):
		return Abort
	case asked.Abort != "" && (asked.Abort != done.Abort || newRollback):
		return EndAbort
	case newRollback, asked.Rollback != "" && last.Status != storage.Deployed && asked.Abort == "":
		return RollBackTo
	}
	return NoRequest
}

// Held reports whether a person's rollback or abort holds the release against an input.
// d may be nil, or lack its chart: what cannot be read has not been seen to change.
func Held(o *Observed, d *Desired) bool {
	asked, last := serviceconfig.RequestsOf(o.SSC), o.Release.History.Last()
	if last == nil || !asked.Holds() || Requested(asked, o.Release.History) != NoRequest {
		return false
	}
	hold, input := last.Metadata.Hold, cmp.Or(d, &Desired{}).Input
	same := func(then, now string) bool { return then == "" || now == "" || then == now }
	if hold.Input.Chart == "" || input.Chart == "" {
		return same(hold.Spec, SpecDigest(o.SSC)) && same(hold.Input.Values, input.Values)
	}
	return same(hold.Input.Chart, input.Chart) && same(hold.Input.Values, input.Values)
}

// HoldMessage gives the reason and the message of the step Hold.
func HoldMessage(o *Observed) (reason, message string) {
	last, asked := o.Release.History.Last(), serviceconfig.RequestsOf(o.SSC)
	const until = "until the chart or the values change"
	switch m := last.Metadata; {
	case asked.Abort != "":
		return api.ReasonReleaseAborted, fmt.Sprintf("Revision %d was aborted. Holding there %s, or until `wheelhouse resume %s`", last.Revision, until, o.SSC.Name)
	case asked.Rollback != "":
		return api.ReasonReleaseRollback, fmt.Sprintf("Rolled back to version %s, revision %d, on request. Holding there %s, or until `wheelhouse resume %s`",
			m.Version, m.Hold.Target, until, o.SSC.Name)
	default:
		return api.ReasonReleaseRollback, fmt.Sprintf("Rolled back to version %s, and holding there %s, because %s", m.Version, until, m.Failure)
	}
}

// PendingRollback is the value of status.pendingRollback for the rollback that is asked for, and whether the
// chart or the values have been edited since it was first seen. A correction overtakes a rollback that has not succeeded.
func PendingRollback(ssc *api.ShturvalServiceConfig) (value string, overtaken bool) {
	request := digest.Of(serviceconfig.RequestsOf(ssc).Rollback)[:8] + "/"
	value = request + digest.Of(SpecDigest(ssc), publicDigest(ssc))[:8]
	was := ssc.Status.PendingRollback
	return value, strings.HasPrefix(was, request) && was != value
}

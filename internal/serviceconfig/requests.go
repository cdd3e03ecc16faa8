package serviceconfig

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Requests are what a person has asked of a release, through its annotations.
type Requests struct {
	Suspended bool
	// Reason is the suspension's. It may be empty.
	Reason string
	// Rollback and Abort are their annotations' values, or "".
	Rollback, Abort string
}

// RequestsOf reads a service config's annotations.
func RequestsOf(ssc *api.ShturvalServiceConfig) Requests {
	reason, suspended := ssc.Annotations[api.AnnotationSuspend]
	return Requests{
		Suspended: suspended, Reason: strings.TrimSpace(reason),
		Rollback: strings.TrimSpace(ssc.Annotations[api.AnnotationRollback]), Abort: strings.TrimSpace(ssc.Annotations[api.AnnotationAbort]),
	}
}

// Holds reports whether a rollback or an abort has been asked for, and its hold has not ended.
func (r Requests) Holds() bool { return r.Rollback != "" || r.Abort != "" }

// Suspension says that the release is suspended, and why, with no full stop.
func (r Requests) Suspension() string {
	if r.Reason == "" {
		return "Suspended"
	}
	return "Suspended: " + strings.TrimRight(r.Reason, ".")
}

// RollbackRequest is the value of the annotation that asks for a rollback.
func RollbackRequest(revision int, at time.Time) string {
	return fmt.Sprint(revision, "@", at.UTC().Format(time.RFC3339Nano))
}

// RollbackTarget is the revision that the rollback is to return to.
func (r Requests) RollbackTarget() (int, error) {
	number, _, _ := strings.Cut(r.Rollback, "@")
	revision, err := strconv.Atoi(number)
	if err != nil || revision < 1 {
		return 0, fmt.Errorf("the annotation %s is %q, which names no revision", api.AnnotationRollback, r.Rollback)
	}
	return revision, nil
}

// InputID changes with all that may end a wait for a person, but for the
// content of valuesFrom. status.blockedInput holds it.
func InputID(ssc *api.ShturvalServiceConfig) string {
	return digest.Of(fmt.Sprint(ssc.Generation, ssc.Status.AppliedRevision, RequestsOf(ssc)),
		ssc.Annotations[api.AnnotationApprove], ssc.Annotations[api.AnnotationReconcile])[:12]
}

package stekrotator

import (
	"strconv"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
)

const (
	annotationBegan     = definition.Prefix + "rotation-began"
	annotationPromoted  = definition.Prefix + "promoted"
	annotationStaged    = definition.Prefix + "staged"
	annotationRotations = definition.Prefix + "rotations"

	// writeMargin lengthens the propagation delay, since the clock is read before the staged key is written.
	writeMargin = 250 * time.Millisecond
	// clockSkew is how far another worker's clock is believed to be ahead.
	clockSkew = time.Minute
)

// schedule is where a Secret stands in its rotation.
type schedule struct {
	// began is when the last key was staged, and promoted when the current one began to encrypt.
	began, promoted time.Time
	staged          bool
	rotations       int
}

// readSchedule counts from now where a time is missing or lies in the future.
func readSchedule(annotations map[string]string, now time.Time) schedule {
	read := func(key string) time.Time {
		t, err := time.Parse(time.RFC3339Nano, annotations[key])
		if err != nil || t.After(now.Add(clockSkew)) {
			return now
		}
		return t
	}
	rotations, _ := strconv.Atoi(annotations[annotationRotations]) // it only informs
	return schedule{read(annotationBegan), read(annotationPromoted), annotations[annotationStaged] == "true", rotations}
}

// due is the time of the next step.
func (s schedule) due(set stekdef.Set) time.Time {
	if s.staged {
		return s.began.Add(set.Propagation + writeMargin)
	}
	next := s.began.Add(set.RotateEvery)
	if set.Format == stekdef.DnsdistGnuTLS {
		return next
	}
	// A promotion that came late is not followed at once by the next staging.
	pause := min(set.Propagation, set.RotateEvery-set.Propagation)
	if set.Keep == 2 {
		// Staging drops the key that a slow instance may still encrypt with.
		pause = set.Propagation + writeMargin
	}
	if settled := s.promoted.Add(pause); settled.After(next) {
		return settled
	}
	return next
}

// leastWait is how long a process must itself have seen the keys before it takes
// the next step. The stored times may come from a wrong clock or from a backup,
// and then say nothing about how long the servers have had these keys.
func (s schedule) leastWait(set stekdef.Set) time.Duration {
	switch {
	case set.Format == stekdef.DnsdistGnuTLS:
		return min(set.Propagation, set.RotateEvery) // each step ends all sessions
	case s.staged || set.Keep == 2:
		return set.Propagation
	}
	return 0
}

func (s schedule) write(annotations map[string]string, due time.Time) {
	for key, t := range map[string]time.Time{annotationBegan: s.began, annotationPromoted: s.promoted, stekdef.AnnotationDue: due} {
		annotations[key] = t.UTC().Format(time.RFC3339Nano)
	}
	annotations[annotationStaged], annotations[annotationRotations] = strconv.FormatBool(s.staged), strconv.Itoa(s.rotations)
}

func clearSchedule(annotations map[string]string) {
	for _, key := range []string{annotationBegan, annotationPromoted, annotationStaged, annotationRotations, stekdef.AnnotationDue} {
		delete(annotations, key)
	}
}

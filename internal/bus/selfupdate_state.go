package bus

import (
	"maps"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// selfUpdateState is the record of the self-update lock. Every entry ends by itself,
// so a holder that is killed blocks nobody for ever.
type selfUpdateState struct {
	// Readers are the writes to other releases, by token, with their expiry.
	Readers map[string]time.Time `json:"readers,omitempty"`
	// ClosedUntil keeps readers out: while the self-update runs, it is the end of
	// the writer's lease plus the cool-down; afterwards, the end of the cool-down.
	ClosedUntil time.Time `json:"closedUntil,omitzero"`
	// WaitingSince and WaitingUntil describe a writer that waits for readers.
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	WaitingUntil time.Time `json:"waitingUntil,omitzero"`
}

// writerPatience is how long a waiting writer's claim lasts between two attempts.
const writerPatience = 5 * time.Second

func (s *selfUpdateState) dropExpired(now time.Time) {
	maps.DeleteFunc(s.Readers, func(_ string, expiry time.Time) bool { return !expiry.After(now) })
	if !s.WaitingUntil.After(now) {
		s.WaitingSince, s.WaitingUntil = time.Time{}, time.Time{}
	}
}

// shorten ends every entry no later than one written now could end, and reports
// whether it changed any. A later end was written by a clock that is ahead.
func (s *selfUpdateState) shorten(now time.Time, longestRead, longestClosed time.Duration) (changed bool) {
	bound := func(t time.Time, longest time.Duration) time.Time {
		// Two processes may each be off by the tolerance.
		if t.Sub(now) <= longest+2*kube.ClockTolerance {
			return t
		}
		changed = true
		return now.Add(longest)
	}
	for token, expiry := range s.Readers {
		s.Readers[token] = bound(expiry, longestRead)
	}
	s.ClosedUntil = bound(s.ClosedUntil, longestClosed)
	s.WaitingSince, s.WaitingUntil = bound(s.WaitingSince, 0), bound(s.WaitingUntil, writerPatience)
	return changed
}

// closedFor is how long readers stay out, as far as is known now. A waiting
// writer holds them off for at most maxWait, so that neither side starves.
func (s *selfUpdateState) closedFor(now time.Time, maxWait time.Duration) time.Duration {
	closed := s.ClosedUntil.Sub(now)
	if s.WaitingUntil.After(now) && now.Sub(s.WaitingSince) < maxWait {
		closed = max(closed, s.WaitingUntil.Sub(now))
	}
	return max(closed, 0)
}

// addReader records or renews a reader.
func (s *selfUpdateState) addReader(token string, expiry time.Time) {
	if s.Readers == nil {
		s.Readers = map[string]time.Time{}
	}
	s.Readers[token] = expiry
}

// admitWriter closes the lock until the given time if no reader is inside.
// Otherwise it records that a writer waits. There is one possible writer, and it
// runs under its own release's lock, so it never waits for another.
func (s *selfUpdateState) admitWriter(now, until time.Time) bool {
	if len(s.Readers) > 0 {
		if s.WaitingSince.IsZero() {
			s.WaitingSince = now
		}
		s.WaitingUntil = now.Add(writerPatience)
		return false
	}
	s.WaitingSince, s.WaitingUntil, s.ClosedUntil = time.Time{}, time.Time{}, until
	return true
}

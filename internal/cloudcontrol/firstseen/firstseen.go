// Package firstseen remembers when this process first saw a state.
//
// A time that is stored in an object comes from another machine's clock, or
// from a backup. A step that must not come early therefore also waits until
// this process has seen the state for long enough. A restart only delays it.
package firstseen

import (
	"time"

	"k8s.io/utils/lru"
)

// Times holds the states that were asked about most recently. It is safe for concurrent use.
type Times struct{ states *lru.Cache }

// New returns Times that have seen nothing.
func New() Times { return Times{lru.New(1 << 16)} }

// Of returns the time of the first call with this state.
func (t Times) Of(state string) time.Time {
	if first, ok := t.states.Get(state); ok {
		return first.(time.Time)
	}
	now := time.Now()
	t.states.Add(state, now)
	return now
}

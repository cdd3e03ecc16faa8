package drift

import (
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	// contentionWindow is the time over which repairs of one field are counted.
	contentionWindow = time.Minute
	// A field is contested when it gets the same foreign value this often, or
	// any foreign value this often. A person at a terminal reaches neither.
	sameValueLimit, anyValueLimit = 10, 30
)

// contention remembers recent repairs, to tell a controller from a person. A field
// is only ever looked at under its release's lock.
type contention struct {
	repairs *lru.Cache // field to []repair
}

type field struct {
	object kube.Ref
	path   string
}

type repair struct {
	at    time.Time
	value string
}

func newContention() *contention { return &contention{repairs: lru.New(2000)} }

func (c *contention) recent(at field, now time.Time) []repair {
	kept, _ := c.repairs.Get(at)
	repairs, _ := kept.([]repair)
	return slices.DeleteFunc(slices.Clone(repairs), func(r repair) bool { return now.Sub(r.at) > contentionWindow })
}

// repaired notes a repair. value is a digest of the foreign value, or "" for an object that was deleted.
func (c *contention) repaired(at field, value string, now time.Time) {
	c.repairs.Add(at, append(c.recent(at, now), repair{now, value}))
}

// contested reports whether a field with this foreign value has been repaired too often.
func (c *contention) contested(at field, value string, now time.Time) bool {
	recent, same := c.recent(at, now), 0
	for _, r := range recent {
		if r.value == value && value != "" {
			same++
		}
	}
	return same >= sameValueLimit || len(recent) >= anyValueLimit
}

package helmexecutor

import (
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	// fightWindow is the time over which repairs of one field are counted.
	fightWindow = time.Minute
	// A field is contested when it gets the same foreign value this often, or
	// any foreign value this often. A person at a terminal reaches neither.
	sameValueLimit, anyValueLimit = 10, 30
	// truce is how long a contested field is left alone.
	truce = 5 * time.Minute
)

// fights remembers recent repairs, to tell a controller from a person. A field
// is only ever looked at under its release's lock.
type fights struct {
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

func newFights() *fights { return &fights{repairs: lru.New(2000)} }

func (f *fights) recent(at field, now time.Time) []repair {
	kept, _ := f.repairs.Get(at)
	repairs, _ := kept.([]repair)
	return slices.DeleteFunc(slices.Clone(repairs), func(r repair) bool { return now.Sub(r.at) > fightWindow })
}

// repaired notes a repair. value is a digest of the foreign value, or "" for an object that was deleted.
func (f *fights) repaired(at field, value string, now time.Time) {
	f.repairs.Add(at, append(f.recent(at, now), repair{now, value}))
}

// contested reports whether a field with this foreign value has been repaired too often.
func (f *fights) contested(at field, value string, now time.Time) bool {
	recent, same := f.recent(at, now), 0
	for _, r := range recent {
		if r.value == value && value != "" {
			same++
		}
	}
	return same >= sameValueLimit || len(recent) >= anyValueLimit
}

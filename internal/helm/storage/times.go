package storage

import (
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// The times in a record are by the clock of whoever wrote it: another node, or
// a laptop with the Helm CLI. What waits on one bounds it by the API server's stamps.

// DeployedSince is Metadata.DeployedAt, but never before the record's creation
// nor after its last write. So the time of a record from a backup begins at the restore.
func (r *Record) DeployedSince() time.Time {
	return within(r.Metadata.DeployedAt, r.meta.CreationTimestamp.Time, kube.WrittenBefore(&r.meta))
}

// firstSeen has, by Version, when this process first found a heartbeat in the future.
var firstSeen = lru.New(1024)

// lastAlive is the heartbeat of a busy record, moved to when the API server stored it.
func (r *Record) lastAlive(now time.Time) time.Time {
	beat := r.Heartbeat
	entry := kube.LastWrite(&r.meta, nil, "metadata", "annotations", annotationHeartbeat)
	if r.Holder == "" {
		entry = kube.LastWrite(&r.meta, nil, "metadata", "labels", "modifiedAt")
	}
	// A clock that is a year behind fails TLS with the API server. Such a stamp was put there to say "long ago".
	if entry != nil && entry.Time != nil && beat.After(entry.Time.AddDate(-1, 0, 0)) {
		earliest := entry.Time.Time
		// A heartbeat that is older than its record came from a backup, and its worker is gone.
		if r.Holder != "" && !earliest.After(r.meta.CreationTimestamp.Time) {
			earliest = time.Time{}
		}
		beat = within(beat, earliest, entry.Time.Add(time.Second))
	}
	// The API server's own clock may have been set back since. What has been
	// read is in the past, whatever its stamps say.
	if seen, ok := firstSeen.Get(r.Version()); ok {
		return within(beat, time.Time{}, seen.(time.Time))
	}
	if beat.After(now) {
		firstSeen.Add(r.Version(), now)
		return now
	}
	return beat
}

// within moves t into a span. A zero latest is no bound.
func within(t, earliest, latest time.Time) time.Time {
	switch {
	case t.Before(earliest):
		return earliest
	case !latest.IsZero() && t.After(latest):
		return latest
	}
	return t
}

// CreatedAt is when the API server stored the record.
func (r *Record) CreatedAt() time.Time { return r.meta.CreationTimestamp.Time }

// EndedAt is when the revision was deployed or, for one that never was, when its record was last written.
func (r *Record) EndedAt() time.Time {
	if r.Metadata.DeployedAt.IsZero() {
		return kube.WrittenBefore(&r.meta)
	}
	return r.DeployedSince()
}

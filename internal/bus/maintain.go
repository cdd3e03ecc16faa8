package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	locksBucket        = "wheelhouse-locks"
	selfUpdateBucket   = "wheelhouse-self-update"
	repositoriesBucket = "wheelhouse-repositories"
)

type buckets struct {
	locks, selfUpdate, repositories jetstream.KeyValue
}

// streamMark is what tells one life of the stream from the next.
type streamMark struct {
	created    time.Time
	leader     string
	lastSeq    uint64
	reconnects uint64
}

// continues reports whether no event can have been lost since before.
func (m streamMark) continues(before streamMark) bool {
	return m.created.Equal(before.created) && m.leader == before.leader &&
		m.reconnects == before.reconnects && m.lastSeq >= before.lastSeq
}

// maintain keeps the stream and the buckets in being until ctx ends.
func (b *Bus) maintain(ctx context.Context) {
	defer close(b.stopped)
	var known streamMark
	reported := ""
	for {
		mark, err := b.inspect(ctx)
		if ctx.Err() != nil {
			return
		}
		b.healthy.Store(err == nil)
		if err != nil {
			if err.Error() != reported {
				reported = err.Error()
				b.opts.Log.Warn("waiting for the bus", "error", err)
			}
			known = streamMark{}
			pause(ctx, retryEvery)
			continue
		}
		if !mark.continues(known) {
			b.opts.Log.Info("connected to the bus")
			signal(b.needsResync)
		}
		known, reported = mark, ""
		select {
		case <-ctx.Done():
		case <-b.checkRequested:
			pause(ctx, retryEvery/5)
		case <-time.After(inspectEvery):
		}
	}
}

// inspect creates what is missing, and describes the stream.
func (b *Bus) inspect(ctx context.Context) (streamMark, error) {
	if !b.conn.IsConnected() {
		return streamMark{}, errors.Join(errAway, b.conn.LastError())
	}
	replicas := 1
	if b.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	stream, err := b.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
			Name:      streamName,
			Subjects:  []string{subjectPrefix + ">"},
			Retention: jetstream.WorkQueuePolicy,
			Storage:   jetstream.MemoryStorage,
			Replicas:  replicas,
			// A burst folds into one wake-up, and one that arrives while its
			// handler runs is kept. De-duplication by message id would lose it.
			MaxMsgsPerSubject: 1,
			Discard:           jetstream.DiscardOld,
		})
	}
	if err != nil {
		return streamMark{}, fmt.Errorf("open stream %s: %w", streamName, err)
	}

	var found buckets
	for _, want := range []struct {
		into *jetstream.KeyValue
		name string
		ttl  time.Duration
	}{
		// The server expires locks, so that no two clocks need to agree.
		{&found.locks, locksBucket, b.lockTTL()},
		{&found.selfUpdate, selfUpdateBucket, 0},
		{&found.repositories, repositoriesBucket, 0},
	} {
		*want.into, err = b.js.KeyValue(ctx, want.name)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			*want.into, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
				Bucket: want.name, TTL: want.ttl, Storage: jetstream.MemoryStorage, Replicas: replicas,
			})
		}
		if err != nil {
			return streamMark{}, fmt.Errorf("open bucket %s: %w", want.name, err)
		}
	}
	b.buckets.Store(&found)

	info := stream.CachedInfo()
	mark := streamMark{created: info.Created, lastSeq: info.State.LastSeq, reconnects: b.conn.Stats().Reconnects}
	if info.Cluster != nil {
		mark.leader = info.Cluster.Leader
	}
	return mark, nil
}

// withBuckets runs one bounded exchange with the buckets.
func (b *Bus) withBuckets(ctx context.Context, exchange func(context.Context, *buckets) error) error {
	kv := b.buckets.Load()
	if kv == nil || !b.conn.IsConnected() {
		return errAway
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := exchange(ctx, kv)
	if err != nil {
		b.requestCheck()
	}
	return err
}

// lostRace reports whether a compare-and-swap met another writer.
func lostRace(err error) bool {
	// The second code is a replicated stream's word for a write that is still in flight.
	const wrongLastSequenceInFlight = 10164
	var refusal *jetstream.APIError
	return errors.Is(err, jetstream.ErrKeyExists) ||
		errors.As(err, &refusal) && refusal.ErrorCode == wrongLastSequenceInFlight
}

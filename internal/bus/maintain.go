package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// buckets are what an inspection has found.
type buckets struct {
	names
	locks, selfUpdate, repositories jetstream.KeyValue
	// reconnects is the connection's count before that inspection.
	reconnects uint64
}

// streamMark is what tells one life of the stream from the next.
type streamMark struct {
	names      names
	created    time.Time
	leader     string
	lastSeq    uint64
	reconnects uint64
}

// continues reports whether no event can have been lost since before.
func (m streamMark) continues(before streamMark) bool {
	return m.names == before.names && m.created.Equal(before.created) && m.leader == before.leader &&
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
			if errors.Is(err, context.DeadlineExceeded) {
				// NATS answers a request that is not permitted with silence.
				err = fmt.Errorf("%w; if this lasts, check that JetStream is on, and the NATS user's permissions", err)
			}
			if err.Error() != reported {
				reported = err.Error()
				b.opts.Log.Warn("waiting for the bus", "error", err)
			}
			known = streamMark{}
			pause(ctx, retryEvery)
			continue
		}
		if !mark.continues(known) {
			b.opts.Log.Info("connected to the bus", "stream", mark.names.stream())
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
	found := buckets{reconnects: b.conn.Stats().Reconnects}
	var err error
	if found.selfUpdate, err = b.openBucket(ctx, names{}.bucket("self-update"), recordShare, 0); err != nil {
		return streamMark{}, err
	}
	if found.names, err = b.chooseNames(ctx, found.selfUpdate); err != nil {
		return streamMark{}, err
	}
	if before := b.buckets.Load(); before != nil && before.names != found.names {
		b.buckets.Store(nil) // those may be another cluster's by now
	}
	if found.names != (names{}) {
		if found.selfUpdate, err = b.openBucket(ctx, found.bucket("self-update"), recordShare, 0); err != nil {
			return streamMark{}, fmt.Errorf("another cluster uses this NATS account, so this one needs streams of its own: %w; allow those, "+
				"or delete the key %s of the bucket %s if the other cluster is gone", err, claimKey, names{}.bucket("self-update"))
		}
	}
	stream, err := b.openStream(ctx, found.names)
	if err != nil {
		return streamMark{}, err
	}
	// The server expires locks, so that no two clocks need to agree.
	if found.locks, err = b.openBucket(ctx, found.bucket("locks"), locksShare, b.lockTTL()); err != nil {
		return streamMark{}, err
	}
	if found.repositories, err = b.openBucket(ctx, found.bucket("repositories"), recordShare, 0); err != nil {
		return streamMark{}, err
	}
	b.buckets.Store(&found)

	info := stream.CachedInfo()
	mark := streamMark{names: found.names, created: info.Created, lastSeq: info.State.LastSeq, reconnects: found.reconnects}
	if info.Cluster != nil {
		mark.leader = info.Cluster.Leader
	}
	return mark, nil
}

// current returns what the last inspection found, unless the connection has broken
// since. The server may then have lost its memory, and given those names to another cluster.
func (b *Bus) current() (*buckets, error) {
	found := b.buckets.Load()
	if found == nil || !b.conn.IsConnected() || found.reconnects != b.conn.Stats().Reconnects {
		return nil, errAway
	}
	return found, nil
}

// withBuckets runs one bounded exchange with the buckets.
func (b *Bus) withBuckets(ctx context.Context, exchange func(context.Context, *buckets) error) error {
	kv, err := b.current()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err = exchange(ctx, kv)
	if err != nil {
		b.requestCheck()
	}
	return err
}

// lostRace reports whether a compare-and-swap met another writer.
func lostRace(err error) bool {
	// The second code is a replicated stream's word for a write that is still in flight.
	const wrongLastSequenceInFlight = 10164
	return errors.Is(err, jetstream.ErrKeyExists) || refusedWith(err, wrongLastSequenceInFlight)
}

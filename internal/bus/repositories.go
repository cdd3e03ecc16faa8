package bus

import (
	"context"
	"fmt"
	"maps"

	"github.com/nats-io/nats.go"
)

// repositoriesKey holds all entries in one record, so that every read is a whole file.
const repositoriesKey = "entries"

// Repository is one entry of repositories.yaml. It holds no credentials.
type Repository struct {
	URL      string `json:"url"`
	Insecure bool   `json:"insecure,omitempty"`
}

// Repositories are the entries by name.
type Repositories map[string]Repository

// UpdateRepositories changes the entries by compare-and-swap. A bucket that
// has none yet starts from what seed returns.
func (b *Bus) UpdateRepositories(ctx context.Context, seed func(context.Context) (Repositories, error), change func(Repositories)) error {
	err := b.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		return swap(ctx, kv.repositories, repositoriesKey, seed, func(entries *Repositories) bool {
			before := maps.Clone(*entries)
			change(*entries)
			return !maps.Equal(before, *entries)
		})
	})
	if err != nil {
		return fmt.Errorf("update the repository entries: %w", err)
	}
	return nil
}

// FollowRepositories calls apply with the entries, at start and after each
// change, until ctx ends. It seeds a bucket that was wiped.
func (b *Bus) FollowRepositories(ctx context.Context, seed func(context.Context) (Repositories, error), apply func(Repositories)) {
	// A plain subscription sees the bucket's writes, and outlives the bucket.
	// A write is announced before it is stored, so the read follows a moment later.
	changed := make(chan struct{}, 1)
	var sub *nats.Subscription
	defer func() { _ = sub.Unsubscribe() }() // one that is nil only returns an error
	for {
		if found, err := b.current(); err == nil {
			if writes := "$KV." + found.repositories.Bucket() + ".>"; sub == nil || sub.Subject != writes {
				_ = sub.Unsubscribe()
				sub, _ = b.conn.Subscribe(writes, func(*nats.Msg) { signal(changed) }) // without it, the next look finds a change
			}
		}
		var entries Repositories
		wait := inspectEvery
		if err := b.UpdateRepositories(ctx, seed, func(r Repositories) { entries = r }); err == nil {
			apply(entries)
		} else {
			wait = retryEvery
		}
		tick, cancel := context.WithTimeout(ctx, wait)
		select {
		case <-changed:
			pause(ctx, retryEvery/5)
		case <-tick.Done():
		}
		cancel()
		if ctx.Err() != nil {
			return
		}
	}
}

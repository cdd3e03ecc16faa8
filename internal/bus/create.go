package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The server's error codes that the client has no name for.
const (
	codeNotClustered     jetstream.ErrorCode = 10074
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeNoTierOfReplicas jetstream.ErrorCode = 10120
)

// Where an account demands a size for each stream, these are the sizes in MiB. An event takes some 300 bytes.
const (
	streamShare = 16
	locksShare  = 2
	recordShare = 1
	allShares   = streamShare + locksShare + 2*recordShare
)

func refusedWith(err error, codes ...jetstream.ErrorCode) bool {
	var refusal *jetstream.APIError
	return errors.As(err, &refusal) && slices.Contains(codes, refusal.ErrorCode)
}

// openStream creates the stream if it is missing.
func (b *Bus) openStream(ctx context.Context, n names) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, n.stream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = b.create(ctx, streamShare, func(replicas int, maxBytes int64) (err error) {
			config := jetstream.StreamConfig{
				Name:      n.stream(),
				Subjects:  []string{n.subjects() + ">"},
				Retention: jetstream.WorkQueuePolicy,
				Storage:   jetstream.MemoryStorage,
				Replicas:  replicas,
				// A burst folds into one wake-up, and one that arrives while its
				// handler runs is kept. De-duplication by message id would lose it.
				MaxMsgsPerSubject: 1,
				Discard:           jetstream.DiscardOld,
			}
			if maxBytes > 0 {
				// A full stream must refuse an event, which is then sent again, and not drop another.
				config.MaxBytes, config.Discard = maxBytes, jetstream.DiscardNew
			}
			stream, err = b.js.CreateStream(ctx, config)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("open stream %s: %w", n.stream(), err)
	}
	return stream, nil
}

// openBucket creates a bucket if it is missing.
func (b *Bus) openBucket(ctx context.Context, name string, share int64, ttl time.Duration) (jetstream.KeyValue, error) {
	bucket, err := b.js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = b.create(ctx, share, func(replicas int, maxBytes int64) (err error) {
			bucket, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
				Bucket: name, TTL: ttl, Storage: jetstream.MemoryStorage, Replicas: replicas, MaxBytes: maxBytes,
			})
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("open bucket %s: %w", name, err)
	}
	return bucket, nil
}

// create asks for three replicas and no bound, and settles for what the server
// says that it allows. A leaf node has a cluster's name even when it is alone.
func (b *Bus) create(ctx context.Context, share int64, try func(replicas int, maxBytes int64) error) error {
	replicas, maxBytes := 1, int64(0)
	if b.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	for {
		switch err := try(replicas, maxBytes); {
		case replicas > 1 && refusedWith(err, codeNotClustered, codeNoTierOfReplicas):
			replicas, maxBytes = 1, 0
		case maxBytes == 0 && refusedWith(err, codeMaxBytesRequired):
			account, err := b.js.AccountInfo(ctx)
			if err != nil {
				return err
			}
			maxBytes = sizeWithin(account, replicas, share)
		default:
			return err
		}
	}
}

// sizeWithin is a share in bytes. All shares together take at most half of an account's memory.
func sizeWithin(account *jetstream.AccountInfo, replicas int, share int64) int64 {
	limits, copies := account.Limits, int64(replicas)
	if tier, ok := account.Tiers[fmt.Sprint("R", replicas)]; ok {
		limits, copies = tier.Limits, 1 // a tier's limit counts a stream once
	}
	size := share << 20
	if limits.MaxMemory > 0 {
		size = min(size, limits.MaxMemory/2/copies/allShares*share)
	}
	if limits.MemoryMaxStreamBytes > 0 {
		size = min(size, limits.MemoryMaxStreamBytes)
	}
	return max(size, 1)
}

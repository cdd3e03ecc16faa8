package bus

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// claimKey, in the self-update bucket of the plain names, holds the ID of the cluster that uses those names.
const claimKey = "cluster"

// names are those of one cluster's stream, subjects and buckets. The zero
// value gives the plain names, which are all that the first releases know.
type names struct{ suffix string }

func (n names) stream() string            { return "WHEELHOUSE" + n.suffix }
func (n names) subjects() string          { return "wheelhouse" + n.suffix + ".v1." }
func (n names) bucket(part string) string { return "wheelhouse" + n.suffix + "-" + part }

func (n names) subject(queue Queue, key Key) string {
	return n.subjects() + strings.TrimPrefix(subject(queue, key), subjectPrefix)
}

// chooseNames keeps the clusters on one account apart. The first to come has the
// plain names, and each other has names with its ID. Refusing the second would
// not do: after NATS has lost its memory, the one that was first may be second.
func (b *Bus) chooseNames(ctx context.Context, claims jetstream.KeyValue) (names, error) {
	if b.opts.ClusterID == nil {
		return names{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	id, err := b.opts.ClusterID(ctx)
	if err != nil || id == "" {
		return names{}, err
	}
	var first string
	err = swap(ctx, claims, claimKey, func(context.Context) (string, error) { return id, nil }, func(claimed *string) bool {
		first = *claimed
		return false
	})
	if err != nil {
		return names{}, fmt.Errorf("read the key %s of the bucket %s: %w", claimKey, claims.Bucket(), err)
	}
	if first == id {
		return names{}, nil
	}
	return names{"-" + token(id)}, nil
}

package bus

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// swap changes a JSON record by compare-and-swap. change reports whether there
// is anything to write. A record that is missing starts from seed.
func swap[T any](ctx context.Context, kv jetstream.KeyValue, key string, seed func(context.Context) (T, error), change func(*T) bool) error {
	for {
		var record T
		entry, err := kv.Get(ctx, key)
		missing := errors.Is(err, jetstream.ErrKeyNotFound)
		switch {
		case missing:
			record, err = seed(ctx)
		case err == nil:
			err = json.Unmarshal(entry.Value(), &record)
		}
		if err != nil {
			return err
		}
		if changed := change(&record); !changed && !missing {
			return nil
		}
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		if missing {
			_, err = kv.Create(ctx, key, data)
		} else {
			_, err = kv.Update(ctx, key, data, entry.Revision())
		}
		if !lostRace(err) {
			return err
		}
	}
}

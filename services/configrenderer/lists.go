package configrenderer

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
)

// slowList is how long a handler waits for a list before it gives up its worker
// slot, which lets more handlers join the next one.
const slowList = 50 * time.Millisecond

// sharedLists lets handlers that list one collection share a request.
//
// Unless its etcd is recent, the API server decodes every object of a
// namespace for a live list, whatever the selector. With a list for each
// definition, a resync would take quadratic time. A cached list is no way out:
// it could miss the change that caused the event.
type sharedLists struct {
	mu      sync.Mutex
	running map[collection]*listing
	next    map[collection]*listing
}

type collection struct{ namespace, kind string }

type listing struct {
	selector string // "" once its callers differ
	done     chan struct{}
	objects  []*unstructured.Unstructured
	err      error
}

func newSharedLists() *sharedLists {
	return &sharedLists{running: map[collection]*listing{}, next: map[collection]*listing{}}
}

// list returns the result of a fetch that began after this call did, with this
// selector or with none. Callers must not change the objects.
func (s *sharedLists) list(ctx context.Context, of collection, selector string,
	fetch func(selector string) ([]*unstructured.Unstructured, error),
) ([]*unstructured.Unstructured, error) {
	defer time.AfterFunc(slowList, func() { bus.ReleaseSlot(ctx) }).Stop()

	s.mu.Lock()
	if joined := s.next[of]; joined != nil {
		if joined.selector != selector {
			joined.selector = ""
		}
		s.mu.Unlock()
		select {
		case <-joined.done:
			return joined.objects, joined.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	mine := &listing{selector: selector, done: make(chan struct{}), err: errors.New("a shared list was abandoned")}
	if earlier := s.running[of]; earlier != nil {
		s.next[of] = mine
		s.mu.Unlock()
		<-earlier.done
		s.mu.Lock()
		delete(s.next, of)
	}
	s.running[of] = mine
	s.mu.Unlock()

	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, of)
		close(mine.done)
	}()
	mine.objects, mine.err = fetch(mine.selector)
	return mine.objects, mine.err
}

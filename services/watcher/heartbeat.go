package watcher

import (
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

const heartbeat = eventsv1.Cause_CAUSE_HEARTBEAT

// pulse wakes one queue, with a heartbeat as the fallback for lost events. A
// beat repeats the events since the last one, and then wakes whatever looks
// wrong in the watcher's own caches. So while all is well it asks nothing of
// the API server.
type pulse struct {
	*watcher
	queue  bus.Queue
	recent map[bus.Key]bool
}

func newPulse(w *watcher, queue bus.Queue) pulse { return pulse{w, queue, map[bus.Key]bool{}} }

func (p pulse) send(key bus.Key, cause eventsv1.Cause) {
	if cause != heartbeat {
		p.recent[key] = true
	}
	p.outbox.add(p.queue, bus.Event{Key: key, Cause: cause}, "")
}

// beat starts the heartbeat. check wakes what looks wrong.
func (p pulse) beat(every time.Duration, check func()) {
	p.running.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-p.ctx.Done():
				return
			case <-ticks:
			}
			p.locked(func() {
				for key := range p.recent {
					p.send(key, heartbeat)
				}
				clear(p.recent)
				check()
			})
		}
	})
}

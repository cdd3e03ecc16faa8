package bus

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func TestSubject(t *testing.T) {
	for want, key := range map[string]Key{
		"wheelhouse.v1.patch-merger.ShturvalServiceConfig._.a_2eb":   {Kind: "ShturvalServiceConfig", Name: "a.b"},
		"wheelhouse.v1.patch-merger.Role_2erbac.ns._2a_20_3e_5f.ssc": {Kind: "Role.rbac", Namespace: "ns", Name: "* >_", Owner: "ssc"},
	} {
		if got := subject(QueueMerge, key); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzSubject(f *testing.F) {
	f.Add("a.b", "", "a", "b")
	f.Add("_", "x", "", "x")
	f.Fuzz(func(t *testing.T, namespace, name, otherNamespace, otherName string) {
		key, other := Key{Kind: "K", Namespace: namespace, Name: name}, Key{Kind: "K", Namespace: otherNamespace, Name: otherName}
		s := subject(QueueMerge, key)
		if !server.IsValidLiteralSubject(s) || strings.Count(s, ".") != 5 || strings.ContainsAny(s, " \t\r\n") {
			t.Fatalf("%q is not a subject of six parts", s)
		}
		if key != other && s == subject(QueueMerge, other) {
			t.Fatalf("%v and %v share the subject %s", key, other, s)
		}
	})
}

func TestDelayAfter(t *testing.T) {
	failure := errors.New("failed")
	for _, tt := range []struct {
		err      error
		failures int
		most     time.Duration
	}{
		{RetryAfter(time.Hour), 0, time.Hour}, {failure, 1, firstRetry}, {failure, 3, 4 * firstRetry}, {failure, 1000, slowestRetry},
		{errors.Join(failure, RetryAfter(time.Hour)), 1, time.Hour}, {errors.Join(failure, RetryAfter(0)), 1000, slowestRetry},
	} {
		if got := delayAfter(tt.err, tt.failures); got > tt.most || got < tt.most*3/4 {
			t.Errorf("%v after %d failures waits %s, want a little under %s", tt.err, tt.failures, got, tt.most)
		}
	}
}

func TestAWaitingWriterStarvesNobody(t *testing.T) {
	const maxWait = time.Minute
	now := time.Unix(1000, 0)
	var s selfUpdateState
	s.addReader("slow", now.Add(2*maxWait))
	for waited := time.Duration(0); waited < 2*maxWait; waited += time.Second {
		at := now.Add(waited)
		if s.dropExpired(at); s.admitWriter(at, at) {
			t.Fatalf("the writer got in beside a reader after %s", waited)
		}
		if closed := s.closedFor(at, maxWait) > 0; closed != (waited < maxWait) {
			t.Fatalf("after %s, closed to new readers = %t", waited, closed)
		}
	}
	now = now.Add(2 * maxWait)
	if s.dropExpired(now); !s.admitWriter(now, now.Add(time.Hour)) || s.closedFor(now, maxWait) != time.Hour {
		t.Errorf("a reader that has expired still counts: %+v", s)
	}
}

func TestEntriesFromTheFutureEndInTime(t *testing.T) {
	now := time.Unix(1000, 0)
	far := now.Add(24 * time.Hour)
	s := selfUpdateState{Readers: map[string]time.Time{"ahead": far}, ClosedUntil: far, WaitingSince: far, WaitingUntil: far}
	if !s.shorten(now, time.Minute, time.Hour) || s.shorten(now, time.Minute, time.Hour) {
		t.Errorf("want one change to store, and then none: %+v", s)
	}
	now = now.Add(time.Minute)
	if s.dropExpired(now); len(s.Readers) > 0 || s.closedFor(now, time.Hour) != time.Hour-time.Minute {
		t.Errorf("a minute later, it is %+v", s)
	}
}

package stories

import (
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// muted drops what a stream brings while a switch is on.
type muted struct {
	io.ReadCloser
	on *atomic.Bool
}

func (m muted) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.on.Load() {
		n = 0
	}
	return n, err
}

// gate holds the first request that comes to it once it is shut.
type gate struct {
	shut            atomic.Bool
	reached, opened chan struct{}
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

// pass reports whether this was the request that was held.
func (g *gate) pass(t *testing.T) bool {
	if !g.shut.Swap(false) {
		return false
	}
	close(g.reached)
	select {
	case <-g.opened:
	case <-t.Context().Done():
	}
	return true
}

// holds runs a step that leads to a request, and waits until that is held.
func (g *gate) holds(t *testing.T, what string, step func()) {
	t.Helper()
	g.shut.Store(true)
	step()
	select {
	case <-g.reached:
	case <-time.After(patience):
		t.Fatal(what, "has not come")
	}
}

func (g *gate) open() { close(g.opened) }

func TestAWatchThatLagsHidesNoDependent(t *testing.T) {
	var lagging atomic.Bool
	var watches atomic.Int32
	s := behindProxy(t, func(proxy *httputil.ReverseProxy) {
		proxy.ModifyResponse = func(response *http.Response) error {
			if r := response.Request; r.UserAgent() == "wheelhouse-helm-executor" && strings.HasSuffix(r.URL.Path, "/shturvalserviceconfigs") && r.URL.Query().Has("watch") {
				watches.Add(1)
				response.Body = muted{response.Body, &lagging}
			}
			return nil
		}
	}, configMaps)
	s.running("@-db", ``)
	s.running("@-old", `dependency: ["@-db"]`)
	s.running("@-new", ``)
	untouched := s.keeps("ConfigMap @-db-0")
	s.delete("SSC @-db")
	s.says("SSC @-db", "Uninstall", "WaitingUninstallDependency", "@-old")
	s.fallsSilent(time.Second, func(r cluster.Request) bool { return r.Write() && r.Object.Name == s.fill("@-db") })
	if watches.Load() == 0 {
		t.Fatal("there is no watch that could lag")
	}

	lagging.Store(true)
	s.ssc("@-new", `dependency: ["@-db"]`)
	s.ssc("@-old", ``)
	s.says("SSC @-db", "Uninstall", "WaitingUninstallDependency", "@-new")
	untouched()

	s.ssc("@-new", ``)
	s.goes("SSC @-db")
}

func TestADependentThatComesAsTheUninstallBeginsHoldsItBack(t *testing.T) {
	var lagging atomic.Bool
	beginning := newGate()
	s := behindProxy(t, func(proxy *httputil.ReverseProxy) {
		next := proxy.Transport
		proxy.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			executor := lagging.Load() && r.UserAgent() == "wheelhouse-helm-executor"
			if executor && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "-db/status") {
				beginning.pass(t)
			}
			response, err := next.RoundTrip(r)
			if err == nil && executor && strings.HasSuffix(r.URL.Path, "/shturvalserviceconfigs") && r.URL.Query().Has("watch") {
				response.Body = muted{response.Body, &lagging}
			}
			return response, err
		})
	}, configMaps)
	s.cost(func() {
		s.running("@-db", ``)
		s.running("@-new", ``)
	})
	untouched := s.keeps("ConfigMap @-db-0")

	lagging.Store(true)
	beginning.holds(t, "the uninstall", func() { s.delete("SSC @-db") })
	s.ssc("@-new", `dependency: ["@-db"]`)
	beginning.open()
	s.says("SSC @-db", "Uninstall", "WaitingUninstallDependency", "@-new")
	untouched()

	s.ssc("@-new", ``)
	s.goes("SSC @-db")
}

// A wait for the dependents of a class is confirmed by a list. Here another removal has one under way that is too old.
func TestAnOlderListLetsNoUninstallPassADependentOfItsClass(t *testing.T) {
	var lagging atomic.Bool
	beginning, listing := newGate(), newGate()
	s := behindProxy(t, func(proxy *httputil.ReverseProxy) {
		next := proxy.Transport
		proxy.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			executor := r.UserAgent() == "wheelhouse-helm-executor"
			if executor && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "-db/status") {
				beginning.pass(t)
			}
			response, err := next.RoundTrip(r)
			switch {
			case err != nil || !executor || !strings.HasSuffix(r.URL.Path, "/shturvalserviceconfigs"):
			case r.URL.RawQuery == "" && listing.pass(t):
				lagging.Store(true)
			case r.URL.Query().Has("watch") && lagging.Load():
				response.Body = muted{response.Body, &lagging}
			}
			return response, err
		})
	}, configMaps)
	s.cost(func() {
		s.running("@-db", `serviceclass: "@-databases"`)
		s.running("@-cache", `serviceclass: "@-caches"`)
		s.running("@-new", `dependencyclass: ["@-caches"]`)
	})
	untouched := s.keeps("ConfigMap @-db-0")

	beginning.holds(t, "the uninstall", func() { s.delete("SSC @-db") })
	listing.holds(t, "the other removal's list", func() { s.delete("SSC @-cache") })
	s.ssc("@-new", `dependencyclass: ["@-caches", "@-databases"]`)
	beginning.open()
	s.says("SSC @-db", "Uninstall", "ServiceUninstalling")
	s.fallsSilent(500*time.Millisecond, byWorkers)
	listing.open()
	s.says("SSC @-db", "Uninstall", "WaitingUninstallDependency", "@-new")
	untouched()
}

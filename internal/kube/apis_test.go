package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

var podKind = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}

// hangingAPIs has discovered Pods. From then on its server answers no request
// for the given path, and reports each on the channel.
func hangingAPIs(t *testing.T, path string) (*APIs, <-chan struct{}) {
	answers := map[string]string{
		"/version": `{"gitVersion": "v1.34.0"}`,
		"/api":     `{"versions": ["v1"]}`,
		"/apis":    `{"groups": []}`,
		"/api/v1":  `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod", "namespaced": true}]}`,
	}
	var hangs atomic.Bool
	hanging := make(chan struct{}, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hangs.Load() && r.URL.Path == path {
			hanging <- struct{}{}
			<-t.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	c, err := NewClient(&rest.Config{Host: server.URL}, "test")
	if err == nil {
		_, err = c.APIs.Find(t.Context(), podKind)
	}
	if err != nil {
		t.Fatal(err)
	}
	hangs.Store(true)
	return c.APIs, hanging
}

// begin makes a call in the background. The function that it returns waits for the result.
func begin(t *testing.T, what string, call func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return func() error {
		t.Helper()
		select {
		case err := <-done:
			return err
		case <-time.After(discoverWithin / 3):
			t.Fatalf("%s waits for the server", what)
			return nil
		}
	}
}

func TestDiscoveryThatHangsHoldsUpOnlyThoseWhoWaitForIt(t *testing.T) {
	for _, path := range []string{"/version", "/apis", "/api/v1"} {
		t.Run(path, func(t *testing.T) {
			apis, hanging := hangingAPIs(t, path)
			refresh := func(what string) (giveUp func()) {
				ctx, cancel := context.WithCancel(t.Context())
				result := begin(t, what, func() error {
					_, err := apis.Since(ctx, time.Now())
					return err
				})
				return func() {
					cancel()
					if err := result(); !errors.Is(err, context.Canceled) {
						t.Errorf("%s got %v, want its context's error", what, err)
					}
				}
			}
			endFirst := refresh("the caller that asks the server")
			<-hanging
			endSecond := refresh("the caller behind it")

			if err := begin(t, "a cached read", func() error {
				_, err := apis.Find(t.Context(), podKind)
				return err
			})(); err != nil {
				t.Errorf("a cached read got %v", err)
			}
			endSecond()
			endFirst()

			served, err := apis.Since(t.Context(), time.Time{})
			if err != nil || len(served.Broken) > 0 {
				t.Errorf("a refresh that was given up left %+v and %v, want the earlier answer", served, err)
			}
		})
	}
}

package watcher

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// The real reflector runs on a simulated clock, since its watches last minutes.
// TestCaseEtcdRestored has the real server.
func TestWhatFollowsTheEndOfAWatch(t *testing.T) {
	for _, tt := range []struct {
		name    string
		cut     bool
		failure error  // of the next request
		version string // the server's afterwards; it was 100
		want    string
	}{
		{name: "its timeout", version: "120", want: "watch@100"},
		{name: "a proxy cuts it", cut: true, version: "120", want: "check watch@100"},
		{name: "the server is busy", cut: true, failure: apierrors.NewTooManyRequests("", 1), version: "120", want: "check check watch@100"},
		{name: "etcd is behind", cut: true, version: "99", want: "check list@ watch@99"},
		{name: "an outage, after which etcd has caught up", cut: true, failure: syscall.ECONNREFUSED, version: "120", want: "check list@ watch@120"},
		{name: "an outage right at its timeout", failure: syscall.ECONNREFUSED, version: "99", want: "watch@100 list@ watch@99"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var (
					requests []string
					failure  error
					version  = "100"
					open     *watch.RaceFreeFakeWatcher
					timeout  time.Duration
				)
				request := func(text string) (err error) {
					requests = append(requests, text)
					err, failure = failure, nil
					return err
				}
				server := &cache.ListWatch{
					ListWithContextFunc: func(_ context.Context, o metav1.ListOptions) (runtime.Object, error) {
						text := "list@" + o.ResourceVersion
						if o.Limit == 1 {
							text = "check"
						}
						return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: version}}, request(text)
					},
					WatchFuncWithContext: func(_ context.Context, o metav1.ListOptions) (watch.Interface, error) {
						if o.SendInitialEvents != nil {
							if o.ResourceVersion != "" {
								t.Errorf("a streamed list waits for the version %s", o.ResourceVersion)
							}
							return nil, apierrors.NewBadRequest("lists are not streamed")
						}
						open, timeout = watch.NewRaceFreeFake(), time.Duration(*o.TimeoutSeconds)*time.Second
						return open, request(fmt.Sprint("watch@", o.ResourceVersion))
					},
				}
				go cache.NewReflector(guardResumes(server), nil, cache.NewStore(cache.MetaNamespaceKeyFunc), 0).RunWithContext(t.Context())
				synctest.Wait()
				if tt.cut {
					timeout = time.Minute
				}
				<-time.After(timeout)
				requests, failure, version = nil, tt.failure, tt.version
				open.Stop()
				<-time.After(time.Minute)
				synctest.Wait()
				if got := strings.Join(requests, " "); got != tt.want {
					t.Errorf("the requests are %q, want %q", got, tt.want)
				}
			})
		})
	}
}

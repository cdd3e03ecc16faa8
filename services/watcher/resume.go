package watcher

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	// onTime is how far from its timeout a watch may end, and still count as ended by that.
	onTime = 2 * time.Second
	// checkWithin bounds the request for the server's resource version.
	checkWithin = 10 * time.Second
)

// resumeGuard keeps a reflector from using a resource version that a restore of
// etcd has voided. The API server accepts a watch from a version in its future,
// and stays silent until it gets there.
//
//   - A watch that ran to its timeout is renewed as it is, so being idle costs no request.
//   - One that was cut short is resumed if the server answers at once, and is not behind.
//   - After any outage the reflector must list again. Comparing versions would not
//     do, since a restored etcd may have passed ours by then, with other writes.
//     That costs little: a restarted API server calls most versions too old anyway.
type resumeGuard struct {
	from *cache.ListWatch
	// due is when the reflector will ask for its next watch, if all goes well.
	due time.Time
}

// guardResumes wraps the requests of one reflector.
func guardResumes(from *cache.ListWatch) *cache.ListWatch {
	g := &resumeGuard{from: from}
	return &cache.ListWatch{ListWithContextFunc: g.list, WatchFuncWithContext: g.watch}
}

// list asks for the newest state. For a version in its future, the server would keep the reflector waiting.
func (g *resumeGuard) list(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
	o.ResourceVersion, o.ResourceVersionMatch = "", ""
	list, err := g.from.ListWithContext(ctx, o)
	if err == nil {
		g.due = time.Now()
	}
	return list, err
}

func (g *resumeGuard) watch(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
	if ptr.Deref(o.SendInitialEvents, false) { // a streamed list
		o.ResourceVersion = ""
		return g.open(ctx, o)
	}
	if time.Since(g.due).Abs() > onTime {
		if err := g.checkVersion(ctx, o.ResourceVersion); err != nil {
			return nil, listAgain(err)
		}
	}
	changes, err := g.open(ctx, o)
	if err != nil {
		return nil, listAgain(err)
	}
	return changes, nil
}

func (g *resumeGuard) open(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
	g.due = time.Now().Add(time.Duration(ptr.Deref(o.TimeoutSeconds, 0)) * time.Second)
	return g.from.WatchWithContext(ctx, o)
}

// checkVersion returns an error unless the server has reached a version.
func (g *resumeGuard) checkVersion(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, checkWithin)
	defer cancel()
	list, err := g.from.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	if err == nil && wentBack(version, list.(metav1.ListInterface).GetResourceVersion()) {
		return apierrors.NewResourceExpired("the server is behind the resource version " + version)
	}
	return err
}

// listAgain turns an error into one after which a reflector lists. A server that
// is only busy is spared that, and the reflector asks for the watch again.
func listAgain(err error) error {
	if apierrors.IsTooManyRequests(err) {
		return err
	}
	return apierrors.NewResourceExpired(err.Error())
}

// wentBack is false for versions that have no order, as an aggregated API may give.
func wentBack(was, is string) bool {
	order, err := resourceversion.CompareResourceVersion(is, was)
	return err == nil && order < 0
}

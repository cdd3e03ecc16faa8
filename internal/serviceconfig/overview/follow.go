package overview

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Deleted is the state of a service config that has gone.
const Deleted = "Deleted"

// Follow calls tell with every release, and then with each that changes, until
// tell returns false or ctx ends. Once it has begun, it outlasts an outage of the API server.
// What is known already is not told again.
func Follow(ctx context.Context, c *kube.Client, known []Release, tell func([]Release) bool) error {
	f := &follower{client: c, tell: tell, told: map[string]Release{}}
	for _, r := range known {
		if r.State != Deleted {
			f.told[r.Name] = r
		}
	}
	for {
		err := f.follow(ctx)
		if f.done {
			return nil
		}
		if !f.begun && len(known) == 0 || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
}

type follower struct {
	client      *kube.Client
	tell        func([]Release) bool
	told        map[string]Release
	begun, done bool
}

// follow reads everything, and then watches until the watch ends.
func (f *follower) follow(ctx context.Context) error {
	// The watch begins first, so that no change falls between the two.
	var newest api.ShturvalServiceConfigList
	if err := f.client.List(ctx, &newest, client.Limit(1)); err != nil {
		return err
	}
	changes, err := f.client.Watch(ctx, &newest, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: newest.ResourceVersion}})
	if err != nil {
		return err
	}
	defer changes.Stop()
	s, err := Read(ctx, f.client)
	if err != nil {
		return err
	}
	var all []Release
	for _, name := range s.Names() {
		all = append(all, s.Release(name))
	}
	for name, was := range f.told {
		if s.Configs[name] == nil {
			all = append(all, gone(was))
		}
	}
	if f.report(all); f.done {
		return nil
	}
	for change := range changes.ResultChan() {
		ssc, ok := change.Object.(*api.ShturvalServiceConfig)
		if !ok {
			return nil
		}
		var patches []api.ShturvalServicePatch
		if ssc.Status.Ready {
			if patches, err = serviceconfig.Patches(ctx, f.client, ssc.Name); err != nil {
				return err
			}
		}
		now := summarize(ssc, patches)
		if change.Type == watch.Deleted {
			now = gone(now)
		} else if read := s.Configs[ssc.Name]; read != nil && read.UID == ssc.UID && read.Generation > ssc.Generation {
			continue // the list was newer
		}
		if f.report([]Release{now}); f.done {
			return nil
		}
	}
	return nil
}

func gone(r Release) Release {
	r.Ready, r.State, r.Message = false, Deleted, ""
	return r
}

func (f *follower) report(releases []Release) {
	first := !f.begun
	f.begun = true
	var news []Release
	for _, r := range releases {
		if f.told[r.Name] != r {
			news = append(news, r)
		}
		if f.told[r.Name] = r; r.State == Deleted {
			delete(f.told, r.Name)
		}
	}
	f.done = (first || len(news) > 0) && !f.tell(news)
}

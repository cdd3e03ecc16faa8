package host

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// election runs each service of a process while it holds that service's Lease.
type election struct {
	// first, if set, must lead before the others stand. Services on an embedded
	// bus hear only each other, so two such processes must not share the Leases out.
	first    *Env
	firstWon chan struct{}
}

// run returns when work does. A Lease that is lost ends work, and is an error.
func (e *election) run(ctx context.Context, env *Env, work func(context.Context) error) error {
	if e.first != nil && env != e.first {
		env.ReadyWhen(env.Bus.Ready)
		select {
		case <-e.firstWon:
		case <-ctx.Done():
			return nil
		}
	}
	lease := metav1.ObjectMeta{Namespace: env.Settings.Namespace, Name: "wheelhouse-" + env.name}
	won := make(chan context.Context, 1)
	elector, err := newElector(env, lease, won)
	if err != nil {
		return err
	}
	// The Lease is kept through a shutdown, until the work has ended.
	standing, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	var electing sync.WaitGroup
	electing.Go(func() { elector.Run(standing) })
	defer electing.Wait()
	defer withdraw()

	// A standby is ready, or a rolling update would never stop the leader.
	env.ReadyWhen(func() error {
		if elector.GetLeader() == "" {
			return fmt.Errorf("the Lease %s/%s has no holder yet; the namespace must exist, and this service may need the right to it", lease.Namespace, lease.Name)
		}
		return env.Bus.Ready()
	})
	var leading context.Context
	select {
	case leading = <-won:
	case <-ctx.Done():
		return nil
	}
	if env == e.first {
		close(e.firstWon)
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(leading, stop)
	err = work(working)
	if leading.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("lost the Lease %s/%s", lease.Namespace, lease.Name)
	}
	return err
}

func newElector(env *Env, lease metav1.ObjectMeta, won chan<- context.Context) (*leaderelection.LeaderElector, error) {
	leases, err := coordinationv1.NewForConfigAndClient(env.Kube.Config, env.Kube.HTTP)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // it only helps a reader
	return leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: lease, Client: leases, LockConfig: resourcelock.ResourceLockConfig{Identity: machine + "_" + rand.Text()[:8]},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { won <- leading },
			OnStoppedLeading: func() {},
		},
	})
}

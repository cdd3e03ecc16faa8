package faults

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const approveEvery = time.Second

// person does to single releases what people and their tools do, by mistake or in an incident.
type person struct {
	*workload
	random *rand.Rand
}

// draw picks a fault. One in six strikes a release that others may depend on, since they then wait too.
func (p *person) draw(ctx context.Context) fault {
	i := releases/2 + p.random.IntN(releases/2)
	if p.random.IntN(6) == 0 {
		i = stable + p.random.IntN(releases/2-stable)
	}
	name, lasts := releaseName(i), time.Duration(p.random.Int64N(int64(pendingTimeout)))
	// Some outlast a burst, so that they are seen whatever else is broken.
	if i >= releases/2 && p.random.IntN(5) == 0 {
		lasts += burst
	}
	vanish := func(kind string, part int, ref kube.Ref) fault {
		return fault{kind, ref.Name + " " + ref.Kind, lasts,
			func() error { return p.withdraw(ctx, i, part, ref) }, func() error { return p.putBack(ctx, i, part) }}
	}
	remove := func(annotation string) func() error {
		return func() error { return p.annotate(ctx, name, annotation, nil) }
	}

	part := p.random.IntN(3)
	switch roll := p.random.IntN(100); {
	case roll < 22:
		return vanish("let a patch vanish", 1, kube.Ref{GroupVersionKind: api.GroupVersion.WithKind("ShturvalServicePatch"), Name: name})
	case roll < 44:
		return vanish("let a Secret vanish", 2, kube.CoreRef("Secret", namespace, name+"-values"))
	case roll < 58:
		return fault{"delete the records", name, 0, func() error { return p.deleteRecords(ctx, name) }, func() error { return nil }}
	case roll < 78:
		return fault{"roll back", name, lasts % pendingTimeout, func() error { return p.rollBack(ctx, name) }, remove(api.AnnotationRollback)}
	case roll < 86:
		// The annotation then meets the operation at any of its steps.
		delay := time.Duration(p.random.Int64N(int64(time.Second / 2)))
		return fault{"suspend an upgrade", name, lasts, func() error {
			err := p.bump(ctx, i, part)
			<-time.After(delay)
			return errors.Join(err, p.annotate(ctx, name, api.AnnotationSuspend, ""))
		}, remove(api.AnnotationSuspend)}
	}
	// Halfway, the release gets a reason for an upgrade and one for a repair.
	return fault{"suspend", name, lasts / 2, func() error {
		err := p.annotate(ctx, name, api.AnnotationSuspend, "an incident")
		<-time.After(lasts / 2)
		p.editByHand(ctx, i)
		return errors.Join(err, p.bump(ctx, i, part))
	}, remove(api.AnnotationSuspend)}
}

// annotate sets an annotation of a service config, or with nil removes it.
func (p *person) annotate(ctx context.Context, name, annotation string, value any) error {
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]any{annotation: value}}}) // text always encodes
	return insist(ctx, func() error {
		_, err := p.plane.Client.Metadata.Resource(serviceconfig.Resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func (p *person) records(ctx context.Context, name string) (storage.History, error) {
	return storage.Store{Target: p.plane.Client.AsTarget(), Release: api.ReleaseReference{Name: name, Namespace: namespace}}.History(ctx)
}

func (p *person) deleteRecords(ctx context.Context, name string) error {
	return insist(ctx, func() error {
		return p.plane.Client.Metadata.Resource(kube.Secrets).Namespace(namespace).
			DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "owner=helm,name=" + name})
	})
}

// rollBack asks for the newest revision that ran before the last one. Where
// there is none it asks for the first, which may not be kept. It then waits a while for an answer.
func (p *person) rollBack(ctx context.Context, name string) error {
	var kept storage.History
	if err := insist(ctx, func() (err error) { kept, err = p.records(ctx, name); return err }); err != nil {
		return err
	}
	target := 1
	for _, r := range kept {
		if r != kept.Last() && slices.Contains([]string{storage.Deployed, storage.Superseded}, r.Status) {
			target = r.Revision
		}
	}
	if err := p.annotate(ctx, name, api.AnnotationRollback, serviceconfig.RollbackRequest(target, time.Now())); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, burst+pendingTimeout)
	defer cancel()
	// The person may also give up.
	_ = serviceconfig.Await(ctx, p.plane.Client, name, func(ssc *api.ShturvalServiceConfig) bool {
		return ssc == nil || ssc.Status.BlockedInput == serviceconfig.InputID(ssc) ||
			slices.ContainsFunc(ssc.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == api.ReasonRollingBack })
	})
	return nil
}

// approve approves the plan of each release that has no record since they were
// deleted, until ctx ends. It approves nothing else, so no claim may ever go.
func (p *person) approve(ctx context.Context) {
	for tick := time.Tick(approveEvery); ctx.Err() == nil; <-tick {
		var configs api.ShturvalServiceConfigList
		_ = p.plane.Client.List(ctx, &configs) // what fails is tried at the next tick
		for _, ssc := range configs.Items {
			if ssc.Status.PendingPlan == "" || ssc.Status.PendingPlan == ssc.Annotations[api.AnnotationApprove] {
				continue
			}
			if kept, err := p.records(ctx, ssc.Name); err == nil && len(kept) == 0 {
				_ = p.annotate(ctx, ssc.Name, api.AnnotationApprove, ssc.Status.PendingPlan)
			}
		}
	}
}

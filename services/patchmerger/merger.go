// Package patchmerger merges each service config with the patches that target it.
//
// The result goes into the service config's status, where the executor finds
// it. Once a service config is being deleted, the result is frozen: garbage
// collection may take its patches first. While a Source writes a commit, the
// merge waits for the whole of it.
package patchmerger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Service is the patch-merger.
func Service() host.Service {
	return host.Service{Name: "patch-merger", Run: func(ctx context.Context, env *host.Env) error {
		m := merger{env}
		env.Consume(ctx, bus.Worker{Queue: bus.QueueMerge, Handle: func(ctx context.Context, key bus.Key) error {
			// A conflict starts over: the patches that were read may be out of date too.
			return kube.RetryOnConflict(func() error { return m.handle(ctx, key.Name) })
		}})
		return nil
	}}
}

type merger struct{ *host.Env }

// handle takes the name of a service config, which need not exist.
func (m merger) handle(ctx context.Context, name string) error {
	ssc, err := serviceconfig.Get(ctx, m.Kube, name)
	if err != nil {
		return err
	}
	patches, err := serviceconfig.Patches(ctx, m.Kube, name)
	if err != nil {
		return err
	}
	// Owners come first. A retargeted patch must not be collected with its old target.
	var failures []error
	for i := range patches {
		failures = append(failures, m.link(ctx, &patches[i], ssc))
	}
	if ssc != nil && ssc.DeletionTimestamp == nil {
		if ssc, err = m.merge(ctx, ssc, patches); err != nil {
			return err
		}
	}
	current := ssc != nil && ssc.Status.AppliedPatchesDigest == serviceconfig.PatchesDigest(patches)
	for i := range patches {
		after := patches[i].DeepCopy()
		describePatch(after, ssc, current)
		failures = append(failures, client.IgnoreNotFound(m.Kube.WriteStatus(ctx, &patches[i], after)))
	}
	return errors.Join(failures...)
}

func (m merger) link(ctx context.Context, patch *api.ShturvalServicePatch, ssc *api.ShturvalServiceConfig) error {
	after := patch.DeepCopy()
	if !linkPatch(after, ssc) {
		return nil
	}
	if err := m.Kube.PatchMeta(ctx, patch, after); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("link patch %s: %w", patch.Name, err))
	}
	*patch = *after
	return nil
}

// merge writes the class label and the merged input, and returns the service config as written.
func (m merger) merge(ctx context.Context, ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) (*api.ShturvalServiceConfig, error) {
	if serviceconfig.Marked(ssc) {
		waiting := ssc.DeepCopy()
		serviceconfig.ClearReady(waiting)
		return waiting, m.Kube.WriteStatus(ctx, ssc, waiting)
	}
	lost := slices.ContainsFunc(ssc.Status.AppliedPatches, func(name string) bool {
		return !slices.ContainsFunc(patches, func(p api.ShturvalServicePatch) bool { return p.Name == name })
	})
	if lost {
		if dropped, err := serviceconfig.CRDDeleting(ctx, m.Kube, serviceconfig.PatchResource); err != nil || dropped {
			return ssc, err
		}
	}
	if labelled := ssc.DeepCopy(); labelClass(labelled) {
		if err := m.Kube.PatchMeta(ctx, ssc, labelled); err != nil {
			return nil, fmt.Errorf("label service config %s: %w", ssc.Name, err)
		}
		ssc = labelled
	}

	after := ssc.DeepCopy()
	changed := serviceconfig.ApplyPatches(after, patches, telemetry.Traceparent(ctx))
	trace.SpanFromContext(ctx).SetAttributes(serviceconfig.CommitAttributes(serviceconfig.PendingCommit(after))...)
	if err := m.Kube.WriteStatus(ctx, ssc, after); err != nil {
		return nil, err
	}
	was, is := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionPatch), meta.FindStatusCondition(after.Status.Conditions, api.ConditionPatch)
	switch {
	case is.Reason == api.ReasonPatchFailed && (was == nil || was.Message != is.Message):
		m.Events.Warning(ctx, after, is.Reason, is.Message)
	case changed && ssc.Status.AppliedPatchesDigest != after.Status.AppliedPatchesDigest:
		m.Events.Normal(ctx, after, is.Reason, is.Message)
	}
	return after, nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// playDrift edits ConfigMaps by hand: first at rest, then in the releases that are queued last among 100 upgrades.
// Each is edited once, since a field that keeps changing is left to its other writer.
func playDrift(ctx context.Context, a *arena) error {
	releases := a.apps("app", 100, "v3")
	var times []float64
	for _, r := range releases[:20] {
		took, err := a.editByHand(ctx, r)
		if err != nil {
			return err
		}
		times = append(times, took.Seconds())
	}
	a.note(driftAtRest, seconds, median(times))

	w := a.contender.(*wheelhouse)
	written, err := w.declare(ctx, releases)
	if err != nil {
		return err
	}
	times = nil
	for _, r := range slices.Backward(releases[90:]) {
		took, err := a.editByHand(ctx, r)
		if err != nil {
			return err
		}
		times = append(times, took.Seconds())
	}
	last := written[len(written)-1]
	if w.isReady(last) {
		return errors.New("the upgrades ended before the edits by hand, so those were not measured under load")
	}
	a.note(driftUnderLoad, seconds, slices.Max(times))
	return errors.Join(w.await(ctx, written), a.awaitQuiet(ctx, quietFor))
}

// editByHand changes a release's ConfigMap, and returns how long it takes to be restored.
func (a *arena) editByHand(ctx context.Context, r release) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: r.name}}
	began := time.Now()
	if err := a.plane.Client.Patch(ctx, config, client.RawPatch(types.MergePatchType, []byte(`{"data":{"greeting":"edited"}}`))); err != nil {
		return 0, err
	}
	changes, err := a.plane.Client.Watch(ctx, &corev1.ConfigMapList{}, client.InNamespace(r.namespace), client.MatchingFields{"metadata.name": r.name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: config.ResourceVersion}})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if now, ok := change.Object.(*corev1.ConfigMap); ok && now.Data["greeting"] == "hello" {
			return time.Since(began), nil
		}
	}
	return 0, fmt.Errorf("the ConfigMap %s was not restored", r.name)
}

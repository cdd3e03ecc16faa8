package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	modulesNamespace = "modules"
	generatedSecrets = 3
	ticketKeys       = "ticket-keys"
	rotateEvery      = 3 * time.Second
	keysKept         = 3
)

var stickyKinds = []string{"Deployment", "StatefulSet"}

// modules is the work of the Cloud Control modules, and the meddling that it gets.
type modules struct {
	*workload
	keys    [generatedSecrets]int
	rollout int
}

// meddleWithModules starts that work. finish ends the meddling, and waits until all is mended.
func (r *run) meddleWithModules(seed uint64) (finish func() error) {
	ctx := r.Context()
	m := &modules{workload: &workload{plane: r.plane, random: rand.New(rand.NewPCG(seed, 3))}}
	r.must(m.apply(ctx, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[2]s, namespace: %[1]s, labels: {wheelhouse.dev/stek: "true"}},
 data: {stekdef: "%[2]s: {rotateEvery: %[3]s, propagation: 1s, keep: %[4]d}"}}`, modulesNamespace, ticketKeys, rotateEvery, keysKept)))
	for i := range generatedSecrets {
		r.must(m.addKey(ctx, i))
	}
	for _, kind := range stickyKinds {
		r.must(m.roll(ctx, kind))
	}
	stop, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- m.meddle(ctx, stop) }()
	return func() error {
		close(stop)
		return errors.Join(<-done, cluster.Eventually(ctx, convergeWithin, func() error { return m.mended(ctx) }))
	}
}

func generatedName(i int) string { return fmt.Sprint("generated-", i) }

func (m *modules) addKey(ctx context.Context, i int) error {
	m.keys[i]++
	var entries strings.Builder
	for key := range m.keys[i] {
		// The length of the earlier keys changes too, which must not matter.
		fmt.Fprintf(&entries, "{key: k%d, generator: hex, length: %d}, ", key, 16+m.keys[i])
	}
	return m.apply(ctx, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: %[2]s, labels: {wheelhouse.dev/secrets: "true"}},
data: {secretdef: "%[1]s: {entries: [%[3]s]}"}}`, generatedName(i), modulesNamespace, &entries))
}

func (m *modules) roll(ctx context.Context, kind string) error {
	m.rollout++
	return m.apply(ctx, fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s, namespace: %[3]s, labels: {%[4]s: "true"}},
spec: {replicas: 3, selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: "example.test/app:v%[5]d"}]}}}}`,
		kind, strings.ToLower(kind), modulesNamespace, primary.LabelWorkload, m.rollout))
}

func (m *modules) primaries(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := m.plane.Client.List(ctx, &pods, client.InNamespace(modulesNamespace), client.MatchingLabels{primary.LabelPrimary: "true"})
	return pods.Items, err
}

// meddle runs until stop is closed. What it does by hand may be lost to a restart of the API server.
func (m *modules) meddle(ctx context.Context, stop <-chan struct{}) (err error) {
	secrets := m.plane.Client.Metadata.Resource(kube.Secrets).Namespace(modulesNamespace)
	for tick := time.Tick(editEvery); err == nil; {
		select {
		case <-stop:
			return nil
		case <-tick:
		}
		switch i, choice := m.random.IntN(generatedSecrets), m.random.IntN(12); {
		case choice < 2:
			_ = secrets.Delete(ctx, generatedName(i), metav1.DeleteOptions{})
		case choice < 4:
			_, _ = secrets.Patch(ctx, generatedName(i), types.MergePatchType, []byte(`{"data":{"k0":null}}`), metav1.PatchOptions{})
		case choice < 6 && m.keys[i] < 100:
			err = m.addKey(ctx, i)
		case choice == 6:
			err = m.roll(ctx, stickyKinds[i%len(stickyKinds)])
		default:
			if pods, _ := m.primaries(ctx); len(pods) > 0 {
				m.failPod(ctx, &pods[i%len(pods)], choice%2 == 0)
			}
		}
	}
	return err
}

// failPod deletes a Pod, or turns it unready for a moment.
func (m *modules) failPod(ctx context.Context, pod *corev1.Pod, forGood bool) {
	if forGood {
		_ = m.plane.Client.Delete(ctx, pod)
		return
	}
	for _, status := range []string{"False", "True"} {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"`+status+`"}]}}`))
		_ = cluster.Eventually(ctx, time.Minute, func() error { return client.IgnoreNotFound(m.plane.Client.Status().Patch(ctx, pod, patch)) })
		<-time.After(20 * time.Millisecond)
	}
}

// mended returns nil once every key is back, the rotation is on time, and each workload has its primary.
func (m *modules) mended(ctx context.Context) error {
	for i, keys := range m.keys {
		if secret, err := kube.Lookup[corev1.Secret](ctx, m.plane.Client, modulesNamespace, generatedName(i)); secret == nil || len(secret.Data) != keys {
			return errors.Join(err, fmt.Errorf("the Secret %s lacks some of its %d keys", generatedName(i), keys))
		}
	}
	secret, err := kube.Lookup[corev1.Secret](ctx, m.plane.Client, modulesNamespace, ticketKeys)
	if secret == nil {
		return errors.Join(err, errors.New("there are no ticket keys"))
	}
	if due, err := time.Parse(time.RFC3339Nano, secret.Annotations["wheelhouse.dev/next-step"]); err != nil || due.Before(time.Now()) {
		return errors.New("the rotation has stopped")
	}
	if pods, err := m.primaries(ctx); len(pods) != len(stickyKinds) {
		return errors.Join(err, fmt.Errorf("%d workloads have %d primaries", len(stickyKinds), len(pods)))
	}
	return nil
}

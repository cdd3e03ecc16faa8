package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	benchNamespace   = "cloud-control"
	benchDefinitions = 1000
	benchFailovers   = 50
	benchHeartbeat   = 2 * time.Second
)

type cloudBench struct{ *testing.B }

func (b cloudBench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkCloudControl runs each module as a process of its own.
func BenchmarkCloudControl(tb *testing.B) {
	b, ctx := cloudBench{tb}, tb.Context()
	layout := cluster.Layout{Serve: []string{"watcher", "secrets-generator", "stek-rotator", "primary-selector", "config-renderer"}}
	w, err := plane.StartWheelhouse(ctx, layout)
	b.must(err)
	b.must(plane.Apply(ctx, strings.Join([]string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: ` + benchNamespace + `, labels: {shturval.tech/system-namespace: "true"}}}`,
		stickyWorkload("Deployment", benchNamespace, "web", 3),
		definitionManifest(benchNamespace, "keys", "stekdef", "keys: {}"),
		definitionManifest(benchNamespace, "slices", "ssmdef", "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a}, addressType: IPv4}"),
	}, "\n---\n")))

	times := b.failovers()
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "failover-median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "failover-max-ms")
	b.ReportMetric(b.generate().Seconds(), "1000-secrets-s")
	for _, replica := range w.Replicas {
		peak, err := replica.PeakMemory()
		b.must(err)
		b.ReportMetric(float64(peak>>20), replica.Name+"-MiB")
	}
	w.Kill()

	for _, module := range []string{"rbp", "secrets", "stek", "serverside"} {
		layout.Flags = append(layout.Flags, fmt.Sprintf("--%s-heartbeat=%s", module, benchHeartbeat))
	}
	started := time.Now()
	w, err = plane.StartWheelhouse(ctx, layout)
	b.must(err)
	defer w.Kill()
	requests := func(since time.Time) []cluster.Request {
		return plane.Audit.Since(since, func(r cluster.Request) bool {
			return strings.HasPrefix(r.UserAgent, "wheelhouse-") && r.Verb != "watch"
		})
	}
	// Idle is what follows the resync and the beat that repeats it.
	b.must(cluster.Eventually(ctx, 2*time.Minute, func() error {
		if n := len(requests(time.Now().Add(-2 * benchHeartbeat))); n > 0 {
			return fmt.Errorf("%d requests in the last two heartbeats", n)
		}
		return nil
	}))
	idle := time.Now()
	<-time.After(3 * benchHeartbeat)
	b.ReportMetric(float64(len(requests(idle))), "idle-requests")
	b.ReportMetric(float64(len(slices.DeleteFunc(requests(started), func(r cluster.Request) bool { return !r.Write() }))), "writes-since-restart")
}

// added returns a way to wait for the next object that a selector gains.
func (b cloudBench) added(list client.ObjectList, selector client.ListOption) func() client.Object {
	changes, err := plane.Client.Watch(b.Context(), list, fromCache(), client.InNamespace(benchNamespace), selector)
	b.must(err)
	b.Cleanup(changes.Stop)
	return func() client.Object {
		for {
			select {
			case change, open := <-changes.ResultChan():
				if !open {
					b.Fatal("the watch has ended")
				}
				if change.Type == watch.Added {
					return change.Object.(client.Object)
				}
			case <-time.After(patience):
				b.Fatal("nothing was added")
			}
		}
	}
}

// failovers returns the times from a primary's turning unready to its successor's label, in order.
func (b cloudBench) failovers() (times []time.Duration) {
	_, err := plane.Kubectl(b.Context(), "", "rollout", "status", "-n", benchNamespace, "deployment/web")
	b.must(err)
	next := b.added(&corev1.PodList{}, client.MatchingLabels{primary.LabelPrimary: "true"})
	set := func(pod client.Object, status string) {
		b.must(plane.Client.Status().Patch(b.Context(), pod, client.RawPatch(types.MergePatchType, []byte(readiness(status)))))
	}
	for current := next(); len(times) < benchFailovers; {
		old, began := current, time.Now()
		set(old, "False")
		current = next()
		times = append(times, time.Since(began))
		set(old, "True")
	}
	slices.Sort(times)
	return times
}

// generate returns the time from applying the first definition to seeing the last Secret.
func (b cloudBench) generate() time.Duration {
	next := b.added(&corev1.SecretList{}, client.MatchingLabels{"bench": "secret"})
	var manifests strings.Builder
	for i := range benchDefinitions {
		name := fmt.Sprint("auth-", i)
		content := strings.Replace(strings.ReplaceAll(referenceSecretDef, "auth-testauth", name), "  entries:", "  labels: {bench: secret}\n  entries:", 1)
		fmt.Fprintf(&manifests, "---\n%s\n", definitionManifest(benchNamespace, name, "secretdef", content))
	}
	began, applied := time.Now(), make(chan error, 1)
	go func() { applied <- plane.Apply(b.Context(), manifests.String()) }()
	for range benchDefinitions {
		next()
	}
	b.must(<-applied)
	return time.Since(began)
}

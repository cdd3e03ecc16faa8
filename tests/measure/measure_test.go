// Package measure holds the benchmarks of reaction time and memory. Each runs
// wheelhouse on a control plane of its own; run them with `make measure`.
package measure

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const samples = 20

type bench struct {
	*testing.B
	plane      *cluster.Cluster
	repo       *chartserver.Server
	wheelhouse *cluster.Wheelhouse
}

func start(b *testing.B, layout cluster.Layout) *bench {
	m := &bench{B: b, repo: chartserver.New()}
	var err error
	m.plane, err = cluster.Start(b.Context())
	m.must(err)
	b.Cleanup(m.plane.Stop)
	m.repo.Publish(chartserver.App)
	m.repo.Start()
	b.Cleanup(m.repo.Close)
	m.wheelhouse, err = m.plane.StartWheelhouse(b.Context(), layout)
	m.must(err)
	b.ReportMetric(0, "ns/op")
	return m
}

func (m *bench) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *bench) register() {
	m.must(m.plane.Client.Create(m.Context(), &api.ShturvalRepoConfig{ObjectMeta: metav1.ObjectMeta{Name: "charts"}, Spec: api.RepoConfigSpec{URL: m.repo.URL}}))
}

func (m *bench) create(name, version string, dependency ...string) {
	m.must(m.plane.Client.Create(m.Context(), &api.ShturvalServiceConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       api.ServiceConfigSpec{Chart: "app", Version: version, Namespace: name, RepoName: "charts", Dependency: dependency},
	}))
}

// during runs act, and returns when a watch then shows each of the given states, one after the other.
func during[T client.Object](m *bench, list client.ObjectList, act func(), states ...func(T) bool) (began time.Time, seen []time.Time) {
	m.must(m.plane.Client.List(m.Context(), list, client.Limit(1)))
	changes, err := m.plane.Client.Watch(m.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	m.must(err)
	defer changes.Stop()
	defer time.AfterFunc(time.Minute, changes.Stop).Stop()
	began = time.Now()
	act()
	for change := range changes.ResultChan() {
		if obj, ok := change.Object.(T); ok && states[len(seen)](obj) {
			if seen = append(seen, time.Now()); len(seen) == len(states) {
				return began, seen
			}
		}
	}
	m.Fatalf("only %d of %d states were reached", len(seen), len(states))
	return began, nil
}

func reason(name, want string) func(*api.ShturvalServiceConfig) bool {
	return func(ssc *api.ShturvalServiceConfig) bool {
		ready := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady)
		return ssc.Name == name && ready != nil && ready.Reason == want
	}
}

func (m *bench) report(name string, times []time.Duration) {
	slices.Sort(times)
	m.ReportMetric(float64(times[len(times)/2].Milliseconds()), name+"-median-ms")
	m.ReportMetric(float64(times[len(times)-1].Milliseconds()), name+"-worst-ms")
}

func (m *bench) reportMemory() {
	peak, err := m.wheelhouse.Replicas[0].PeakMemory()
	m.must(err)
	m.ReportMetric(float64(peak>>20), "peak-MiB")
}

func BenchmarkReaction(b *testing.B) {
	for name, layout := range map[string]cluster.Layout{"one process": {}, "separate processes": {Serve: cluster.Services}} {
		b.Run(name, func(b *testing.B) { react(start(b, layout)) })
	}
}

func react(m *bench) {
	m.register()
	configs := &api.ShturvalServiceConfigList{}
	var ready, dependent, repair []time.Duration
	for i := range samples {
		db, shop := fmt.Sprint("db-", i), fmt.Sprint("shop-", i)
		during(m, configs, func() { m.create(shop, "1.0.0", db) }, reason(shop, api.ReasonWaitingInstallDependency))
		// "Installing" is written after the checks, just before the first object.
		began, seen := during(m, configs, func() { m.create(db, "1.0.0") },
			reason(db, api.ReasonReady), reason(shop, api.ReasonInstalling), reason(shop, api.ReasonReady))
		ready, dependent = append(ready, seen[0].Sub(began)), append(dependent, seen[1].Sub(seen[0]))

		config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: db, Name: db}}
		began, seen = during(m, &corev1.ConfigMapList{}, func() {
			m.must(m.plane.Client.Patch(m.Context(), config, client.RawPatch(types.MergePatchType, []byte(`{"data":{"greeting":"edited"}}`))))
		}, func(c *corev1.ConfigMap) bool { return c.Name == db && c.Data["greeting"] == "hello" })
		repair = append(repair, seen[0].Sub(began))
	}
	m.report("ready", ready)
	m.report("dependent", dependent)
	m.report("repair", repair)
}

func BenchmarkIndexOf60MB(b *testing.B) {
	m := start(b, cluster.Layout{})
	m.repo.Intercept(chartserver.ServeIndex(chartserver.HugeIndex(m.repo.Index())))
	for i := range samples {
		m.create(fmt.Sprint("app-", i), "1.0.0")
	}
	ready := map[string]bool{}
	began, seen := during(m, &api.ShturvalServiceConfigList{}, m.register, func(ssc *api.ShturvalServiceConfig) bool {
		if ssc.Status.Ready {
			ready[ssc.Name] = true
		}
		return len(ready) == samples
	})
	m.ReportMetric(float64(seen[0].Sub(began).Milliseconds()), "all-ready-ms")
	m.reportMemory()
}

func BenchmarkArchiveOf10GB(b *testing.B) {
	m := start(b, cluster.Layout{})
	m.repo.PublishArchive("app", "2.0.0", chartserver.Bomb(10<<30))
	m.register()
	began, seen := during(m, &api.ShturvalServiceConfigList{}, func() { m.create("bomb", "2.0.0") }, reason("bomb", api.ReasonErrorInstallService))
	m.ReportMetric(float64(seen[0].Sub(began).Milliseconds()), "refused-ms")
	m.reportMemory()
}

// Package measure holds the benchmarks of time and memory under large input. Each runs
// wheelhouse on a control plane of its own; run them with `make measure`.
package measure

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const releases = 20

type bench struct {
	*testing.B
	plane      *cluster.Cluster
	repo       *chartserver.Server
	wheelhouse *cluster.Wheelhouse
}

func start(b *testing.B) *bench {
	m := &bench{B: b, repo: chartserver.New()}
	var err error
	m.plane, err = cluster.Start(b.Context())
	m.must(err)
	b.Cleanup(m.plane.Stop)
	m.repo.Publish(chartserver.App)
	m.repo.Start()
	b.Cleanup(m.repo.Close)
	m.wheelhouse, err = m.plane.StartWheelhouse(b.Context(), cluster.Layout{})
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

func (m *bench) create(name, version string) {
	m.must(m.plane.Client.Create(m.Context(), &api.ShturvalServiceConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       api.ServiceConfigSpec{Chart: "app", Version: version, Namespace: name, RepoName: "charts"},
	}))
}

// until runs act, and returns how long it then takes until a watch shows a service config for which done holds.
func (m *bench) until(act func(), done func(*api.ShturvalServiceConfig) bool) time.Duration {
	list := &api.ShturvalServiceConfigList{}
	m.must(m.plane.Client.List(m.Context(), list, client.Limit(1)))
	changes, err := m.plane.Client.Watch(m.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	m.must(err)
	defer changes.Stop()
	defer time.AfterFunc(time.Minute, changes.Stop).Stop()
	began := time.Now()
	act()
	for change := range changes.ResultChan() {
		if ssc, ok := change.Object.(*api.ShturvalServiceConfig); ok && done(ssc) {
			return time.Since(began)
		}
	}
	m.Fatal("it did not get there")
	return 0
}

func reason(name, want string) func(*api.ShturvalServiceConfig) bool {
	return func(ssc *api.ShturvalServiceConfig) bool {
		ready := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady)
		return ssc.Name == name && ready != nil && ready.Reason == want
	}
}

func (m *bench) reportMemory() {
	peak, err := m.wheelhouse.Replicas[0].PeakMemory()
	m.must(err)
	m.ReportMetric(float64(peak>>20), "peak-MiB")
}

func BenchmarkIndexOf60MB(b *testing.B) {
	m := start(b)
	m.repo.Intercept(chartserver.ServeIndex(chartserver.HugeIndex(m.repo.Index())))
	for i := range releases {
		m.create(fmt.Sprint("app-", i), "1.0.0")
	}
	ready := map[string]bool{}
	took := m.until(m.register, func(ssc *api.ShturvalServiceConfig) bool {
		if ssc.Status.Ready {
			ready[ssc.Name] = true
		}
		return len(ready) == releases
	})
	m.ReportMetric(float64(took.Milliseconds()), "all-ready-ms")
	m.reportMemory()
}

func BenchmarkArchiveOf10GB(b *testing.B) {
	m := start(b)
	m.repo.PublishArchive("app", "2.0.0", chartserver.Bomb(10<<30))
	m.register()
	took := m.until(func() { m.create("bomb", "2.0.0") }, reason("bomb", api.ReasonErrorInstallService))
	m.ReportMetric(float64(took.Milliseconds()), "refused-ms")
	m.reportMemory()
}

package stories

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// pushBench is an installation whose source-syncer is a process of its own.
type pushBench struct {
	*testing.B
	repo    *gitserver.Repo
	syncer  *cluster.Replica
	hookURL string
}

func (p pushBench) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// BenchmarkSource times a push from its webhook until the Source is ready for it. Each commit changes one value of one
// release, which is a ConfigMap. The sizes run in order on one repository: 10 releases, 100 MB beside them, and 1,000 releases without that.
func BenchmarkSource(b *testing.B) {
	address := cluster.FreeAddress()
	p := pushBench{B: b, hookURL: "http://" + address + "/hooks/bench"}
	w, err := plane.StartWheelhouse(b.Context(), cluster.Layout{
		Serve: []string{"watcher,patch-merger,helm-executor,health-prober", "source-syncer"}, Flags: []string{"--source-webhook-bind-address", address},
	})
	p.must(err)
	defer w.Kill()
	p.syncer = w.Serving("source-syncer")[0]
	charts := chartserver.New()
	charts.Publish(chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{
		"templates/config.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {greeting: "{{ .Values.greeting }}"}}`}})
	charts.Start()
	defer charts.Close()
	server, err := gitserver.Start(b.TempDir())
	p.must(err)
	defer server.Close()
	p.repo, err = server.NewRepo("bench")
	p.must(err)
	p.must(plane.Apply(b.Context(), fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: hook, namespace: %s}, stringData: {token: word}}
---
{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: bench}, spec: {url: %q, interval: 1h, webhook: {secretRef: {name: hook}}}}`, cluster.Namespace, p.repo.URL)))

	releases := func(count int) files {
		all := files{"repo.yaml": manifestFile("ShturvalRepoConfig", "bench", "url: "+charts.URL)}
		for i := range count {
			name, text := benchRelease(i, "hello")
			all[name] = text
		}
		return all
	}
	ballast := files{"assets/large.bin": randomText(50e6)}
	for i := range 5000 {
		ballast[fmt.Sprintf("assets/%d/%d.bin", i%50, i)] = randomText(10e3)
	}
	thousand := releases(1000)
	thousand["assets"] = ""
	for _, size := range []struct {
		name  string
		files files
	}{{"releases=10", releases(10)}, {"releases=10,repository=100MB", ballast}, {"releases=1000", thousand}} {
		p.push(size.files)
		b.Run(size.name, func(b *testing.B) {
			p.B = b
			p.measure()
		})
		p.B = b
	}
}

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return string(data)
}

func benchRelease(i int, greeting string) (file, text string) {
	return fmt.Sprintf("releases/%d.yaml", i), configFile(fmt.Sprint("bench-", i), fmt.Sprintf(`{namespace: bench-%d, reponame: bench, customvalues: {greeting: %s}}`, i%20, greeting))
}

func (p pushBench) measure() {
	var toWrite, toReady []time.Duration
	for n := 0; p.Loop(); n++ {
		name, text := benchRelease(n%10, "at-"+rand.Text())
		sent, ready := p.push(files{name: text})
		var written time.Time
		for _, r := range plane.Audit.Since(sent, cluster.Request.Write) {
			switch own := fmt.Sprint("bench-", n%10); {
			case r.Object.Resource == "configmaps" && r.Object.Name == own:
				written = r.Ended
			case r.Object.Resource == "shturvalserviceconfigs" && r.Object.Name != own, r.Object.Resource == "configmaps":
				p.Fatalf("a commit that changes %s alone made the request %s", own, r)
			}
		}
		if written.IsZero() {
			p.Fatal("the source is ready, and the release was not written")
		}
		toWrite, toReady = append(toWrite, written.Sub(sent)), append(toReady, ready.Sub(sent))
	}
	peak, err := p.syncer.PeakMemory()
	p.must(err)
	slices.Sort(toWrite)
	slices.Sort(toReady)
	p.ReportMetric(0, "ns/op")
	p.ReportMetric(toWrite[len(toWrite)/2].Seconds(), "s-to-write")
	p.ReportMetric(toReady[len(toReady)/2].Seconds(), "s-to-ready")
	p.ReportMetric(slices.Max(toReady).Seconds(), "s-at-worst")
	p.ReportMetric(float64(peak>>20), "peak-MiB")
}

// push commits and sends the webhook. It returns when that was sent, and when the Source was ready.
func (p pushBench) push(changes files) (sent, ready time.Time) {
	head, err := p.repo.Commit("Change", changes)
	p.must(err)
	ctx, cancel := context.WithTimeout(p.Context(), 10*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.hookURL, nil)
	p.must(err)
	request.Header.Set("X-Gitlab-Token", "word")
	sent = time.Now()
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	p.must(response.Body.Close())
	p.must(plane.Client.Await(ctx, kube.Ref{GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindSource), Name: "bench"}, func(obj *unstructured.Unstructured) bool {
		var src v1alpha1.Source
		p.must(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &src))
		return src.Status.AppliedCommit == head && sourcesync.Readiness(&src).Ready
	}))
	return sent, time.Now()
}

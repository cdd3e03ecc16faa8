package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	namespace = "platform"
	prefix    = "r-"
	releases  = 30
	// stable releases are never edited.
	stable    = 5
	editEvery = 400 * time.Millisecond
)

const inputTemplate = `edits-{{ .Values.spec }}-{{ .Values.patch }}-{{ .Values.secret }}`

var chart = chartserver.App.With("1.0.0", chartserver.Files{
	"templates/config.yaml": `
{{ if .Values.broken }}{{ fail (printf "cannot log in with %s" .Values.password) }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {greeting: hello, input: "` + inputTemplate + `"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-` + inputTemplate + `"}
`,
	"templates/hook.yaml": `{{ if .Values.hook }}
apiVersion: batch/v1
kind: Job
metadata: {name: "{{ .Release.Name }}-hook", annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: example.test/job:v1}]}}}
{{ end }}`,
})

// workload is the releases, and the edits that they get.
type workload struct {
	plane  *cluster.Cluster
	random *rand.Rand
	inputs [releases]input
	needs  [releases][]string
	broken [releases]bool
	edits  int
}

func releaseName(i int) string { return fmt.Sprintf("%s%02d", prefix, i) }

// create makes each release depend on up to two of those before it.
func (w *workload) create(ctx context.Context, repoURL string) error {
	err := w.apply(ctx, fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: %[1]s}, stringData: {username: reader, password: %[3]s-login}}
---
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalRepoConfig
metadata: {name: charts}
spec: {url: %[2]q, interval: 5s, secretRef: {name: login, namespace: %[1]s}}`, namespace, repoURL, planted))
	for i := 0; i < releases && err == nil; i++ {
		for range min(i, w.random.IntN(3)) {
			w.needs[i] = append(w.needs[i], releaseName(w.random.IntN(min(i, releases/2))))
		}
		for part := 2; part >= 0 && err == nil; part-- {
			err = w.bump(ctx, i, part)
		}
	}
	return err
}

// apply carries on through a restart of the API server.
func (w *workload) apply(ctx context.Context, manifest string) error {
	return cluster.Eventually(ctx, 2*time.Minute, func() error { return w.plane.Apply(ctx, manifest) })
}

// bump edits one part of a release's input.
func (w *workload) bump(ctx context.Context, i, part int) error {
	w.inputs[i][part]++
	w.edits++
	name, count := releaseName(i), w.inputs[i][part]
	switch part {
	case 0:
		return w.apply(ctx, fmt.Sprintf(`
apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata: {name: %[1]s}
spec:
  chart: app
  version: 1.0.%[3]d
  reponame: charts
  namespace: %[2]s
  dependency: [%[4]s]
  valuesFrom:
  - {kind: Secret, name: %[1]s-values, key: count, targetPath: secret}
  - {kind: Secret, name: %[1]s-values, key: password, targetPath: password}
  customvalues: {spec: %[5]d, tag: v%[5]d, hook: %[6]t, broken: %[7]t}`,
			name, namespace, count%versions, strings.Join(w.needs[i], ", "), count, i%4 == 1, w.broken[i]))
	case 1:
		return w.apply(ctx, fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: %[1]s},
spec: {shturvalServiceConfigName: %[1]s, customvalues: {patch: %[2]d}}}`, name, count))
	}
	return w.apply(ctx, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s-values, namespace: %s},
stringData: {count: "%[3]d", password: %s-%[3]d}}`, name, namespace, count, planted))
}

// edit changes releases and their objects until stop is closed, and then mends the specs that it broke.
func (w *workload) edit(ctx context.Context, stop <-chan struct{}) error {
	for tick := time.Tick(editEvery); ; {
		select {
		case <-stop:
			return w.mend(ctx)
		case <-tick:
		}
		i, choice := stable+w.random.IntN(releases-stable), w.random.IntN(20)
		var err error
		switch {
		case choice < 3:
			// An edit by hand, which may be lost to a restart of the API server.
			_, _ = w.plane.Client.Metadata.Resource(kube.ConfigMaps).Namespace(namespace).
				Patch(ctx, releaseName(w.random.IntN(releases)), types.MergePatchType, []byte(`{"data":{"greeting":"edited"}}`), metav1.PatchOptions{})
		case choice == 3:
			// Its error quotes a secret.
			if err = w.mend(ctx); err == nil {
				w.broken[i] = true
				err = w.bump(ctx, i, 0)
			}
		default:
			err = w.bump(ctx, i, choice%3)
		}
		if err != nil {
			return err
		}
	}
}

func (w *workload) mend(ctx context.Context) error {
	for i, broken := range w.broken {
		if w.broken[i] = false; broken {
			if err := w.bump(ctx, i, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// undrifted returns an error while an edit by hand has not been undone.
func (w *workload) undrifted(ctx context.Context) error {
	for i := range releases {
		obj, err := w.plane.Client.Read(ctx, kube.CoreRef("ConfigMap", namespace, releaseName(i)))
		if err != nil {
			return err
		}
		if obj == nil || (write{Unstructured: obj}).text("data", "greeting") != "hello" {
			return fmt.Errorf("the ConfigMap of %s has not been repaired", releaseName(i))
		}
	}
	return nil
}

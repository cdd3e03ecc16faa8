package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

	installHookSuffix = "-installing"
	editedByHand      = "edited"
)

const inputTemplate = `edits-{{ .Values.spec }}-{{ .Values.patch | default 0 }}-{{ .Values.secret | default 0 }}`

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
	"templates/claim.yaml": `{{ if and .Values.patch .Values.secret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}-data"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{ end }}`,
	// Each run of it makes an object with a new uid.
	"templates/install-hook.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}` + installHookSuffix + `", annotations: {helm.sh/hook: pre-install}}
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
	needs  [releases][]string

	mu     sync.Mutex
	inputs [releases]input
	// withdrawn parts are counted on by edits, and written when they are put back.
	withdrawn [releases][3]bool
	broken    [releases]bool
	edits     int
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

// insist carries a request through a restart of the API server.
func insist(ctx context.Context, request func() error) error {
	return cluster.Eventually(ctx, 2*time.Minute, request)
}

func (w *workload) apply(ctx context.Context, manifest string) error {
	return insist(ctx, func() error { return w.plane.Apply(ctx, manifest) })
}

// bump edits one part of a release's input.
func (w *workload) bump(ctx context.Context, i, part int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inputs[i][part]++
	w.edits++
	return w.write(ctx, i, part)
}

// setBroken edits a release's spec so that its render fails, or succeeds.
func (w *workload) setBroken(ctx context.Context, i int, broken bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken[i] == broken {
		return nil
	}
	w.broken[i] = broken
	w.inputs[i][0]++
	w.edits++
	return w.write(ctx, i, 0)
}

// withdraw deletes the object that holds one part of a release's input.
func (w *workload) withdraw(ctx context.Context, i, part int, ref kube.Ref) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.withdrawn[i][part] = true
	return insist(ctx, func() error {
		resource, err := w.plane.Client.For(ctx, ref)
		if err != nil {
			return err
		}
		return client.IgnoreNotFound(resource.Delete(ctx, ref.Name, metav1.DeleteOptions{}))
	})
}

func (w *workload) putBack(ctx context.Context, i, part int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.withdrawn[i][part] = false
	return w.write(ctx, i, part)
}

// write applies one part of a release's input. The caller holds mu.
func (w *workload) write(ctx context.Context, i, part int) error {
	if w.withdrawn[i][part] {
		return nil
	}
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
  - {kind: Secret, name: %[1]s-values, key: count, targetPath: secret, optional: true}
  - {kind: Secret, name: %[1]s-values, key: password, targetPath: password, optional: true}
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
			w.editByHand(ctx, w.random.IntN(releases))
		case choice == 3:
			// Its error quotes a secret.
			if err = w.mend(ctx); err == nil {
				err = w.setBroken(ctx, i, true)
			}
		default:
			err = w.bump(ctx, i, choice%3)
		}
		if err != nil {
			return err
		}
	}
}

func (w *workload) mend(ctx context.Context) (err error) {
	for i := 0; i < releases && err == nil; i++ {
		err = w.setBroken(ctx, i, false)
	}
	return err
}

// editByHand makes a release drift. The edit may be lost to a restart of the API server.
func (w *workload) editByHand(ctx context.Context, i int) {
	_, _ = w.plane.Client.Metadata.Resource(kube.ConfigMaps).Namespace(namespace).
		Patch(ctx, releaseName(i), types.MergePatchType, []byte(`{"data":{"greeting":"`+editedByHand+`"}}`), metav1.PatchOptions{})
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

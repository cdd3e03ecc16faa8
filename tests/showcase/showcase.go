// Package showcase builds a platform with something to find: an upgrade that crashes and
// holds up others, a plan that would destroy data, and a release that is suspended.
//
// The names are those of well-known software. The charts are stand-ins.
package showcase

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// Repo is the name of the platform's repository.
const Repo = "infrastructure"

const node = "showcase"

var releases = []struct{ name, namespace, version, spec string }{
	{"cilium", "network", "1.18.2", "serviceclass: cni"},
	{"cert-manager", "cert-manager", "1.19.1", "dependencyclass: [cni]"},
	{"ingress-nginx", "network", "4.13.3", "dependency: [cert-manager]"},
	{"external-secrets", "security", "0.20.2", "dependency: [cert-manager]"},
	{"kyverno", "security", "3.5.2", "dependency: [cert-manager]"},
	{"postgres", "data", "16.4.0", "dependencyclass: [cni]"},
	{"kafka", "data", "3.9.0", "dependencyclass: [cni], customvalues: {persistence: true}"},
	{"keycloak", "security", "26.3.0", "dependency: [postgres, ingress-nginx]"},
	{"prometheus", "monitoring", "27.39.0", "dependencyclass: [cni]"},
	{"alertmanager", "monitoring", "1.27.0", "dependency: [prometheus]"},
	{"grafana", "monitoring", "10.1.0", "dependency: [keycloak, prometheus]"},
	{"harbor", "registry", "1.18.0", "dependency: [keycloak]"},
	{"kafka-ui", "data", "1.5.1", "dependency: [kafka, keycloak]"},
	{"velero", "backup", "11.1.0", ""},
	{"metrics-server", "monitoring", "3.13.0", ""},
}

// steps follow the installs. Each waits until its release says something.
var steps = []struct{ release, patch, spec, says string }{
	{"postgres", "postgres-memory", "customvalues: {memory: 2Gi}", "is installed and healthy"},
	{"postgres", "postgres-17", "patchOrder: 1, version: 17.0.0, customvalues: {tag: crashes, memory: 256Mi}", "crash loop"},
	{"keycloak", "keycloak-replicas", "customvalues: {replicas: 3}", "postgres"},
	{"grafana", "grafana-greeting", "customvalues: {greeting: welcome}", "keycloak"},
	{"harbor", "harbor-replicas", "customvalues: {replicas: 2}", "keycloak"},
	{"kafka", "kafka-tiered-storage", "version: 4.0.0, customvalues: {persistence: false, tag: v2}", "wheelhouse approve"},
}

var chart = chartserver.App.With("", chartserver.Files{
	"values.yaml": "greeting: hello\ntag: v1\nreplicas: 1\npassword: unset\nmemory: 512Mi\npersistence: false\nmigration: null\n",
	"templates/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }} }
  template:
    metadata:
      labels: {app: {{ .Release.Name }} }
    spec:
      nodeName: ` + node + `
      terminationGracePeriodSeconds: 0
      containers:
      - name: {{ .Chart.Name }}
        image: "example.test/{{ .Chart.Name }}:{{ .Values.tag }}"
        resources: {limits: {memory: {{ .Values.memory }} } }
`,
	"templates/claim.yaml": `{{ if .Values.persistence }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}-data }
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 500Gi}}}
{{ end }}`,
	"templates/migration.yaml": `{{ with .Values.migration }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  backoffLimit: 0
  template:
    spec:
      nodeName: ` + node + `
      terminationGracePeriodSeconds: 0
      restartPolicy: Never
      containers: [{name: migrate, image: "example.test/migrate:{{ . }}"}]
{{ end }}`,
})

func logOf(pod string, previous bool) string {
	switch {
	case strings.Contains(pod, "-migrate-"):
		return "Applying migration 0042_add_index\n"
	case previous:
		return "LOG:  starting the server\nLOG:  listening on port 5432\nLOG:  allocating 1024MB of shared buffers\n" +
			"FATAL:  could not map shared memory: Cannot allocate memory\nHINT:  Reduce shared_buffers, or raise the memory limit.\n"
	}
	return "This Pod is simulated, and so is its log.\n"
}

// Build publishes the charts in a repository that runs, and returns once the platform is in its trouble.
func Build(ctx context.Context, plane *cluster.Cluster, repo *chartserver.Server) (stop func(), err error) {
	if stop, err = plane.ServeLogs(ctx, node, logOf); err != nil {
		return stop, err
	}
	publish := func(name, version string) {
		c := chart.With(version, nil)
		c.Name = name
		repo.Publish(c)
	}
	publish("postgres", "17.0.0")
	publish("kafka", "4.0.0")
	manifest := object(api.KindRepoConfig, Repo, "url: "+repo.URL)
	for _, r := range releases {
		publish(r.name, r.version)
		manifest += object(api.KindServiceConfig, r.name, fmt.Sprintf("chart: %s, version: %s, namespace: %s, reponame: %s, %s", r.name, r.version, r.namespace, Repo, r.spec))
	}
	err = plane.Apply(ctx, manifest)
	for i := 0; err == nil && i < len(releases); i++ {
		err = await(ctx, plane, releases[i].name, "is installed and healthy")
	}
	for i := 0; err == nil && i < len(steps); i++ {
		step := steps[i]
		if err = plane.Apply(ctx, object(api.KindServicePatch, step.patch, "shturvalServiceConfigName: "+step.release+", "+step.spec)); err == nil {
			err = await(ctx, plane, step.release, step.says)
		}
	}
	if err == nil {
		_, err = plane.Kubectl(ctx, "", "annotate", "ssc", "velero", api.AnnotationSuspend+"=Moving the backups to a new bucket")
	}
	return stop, err
}

func object(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", api.GroupVersion, kind, name, spec)
}

// await waits until the condition Ready has a text, and is about the present patches.
func await(ctx context.Context, plane *cluster.Cluster, name, text string) error {
	return cluster.Eventually(ctx, time.Minute, func() error {
		patches, _ := serviceconfig.Patches(ctx, plane.Client, name) // the digest then differs
		ssc, err := plane.Done(ctx, name)
		if ssc != nil && ssc.Status.AppliedPatchesDigest == serviceconfig.PatchesDigest(patches) {
			if ready := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady); ready != nil && strings.Contains(ready.Message, text) {
				return nil
			}
		}
		return fmt.Errorf("%s does not say %q: %w", name, text, err)
	})
}

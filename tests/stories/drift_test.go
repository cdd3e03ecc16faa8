package stories

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestDriftRepairRestoresWhatTheChartSetsAndNoMore(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)

	s.quietly("@-web", func() {
		s.patch("ConfigMap @-web", `{metadata: {labels: {team: a}}, data: {extra: mine}}`)
		s.patch("Deployment @-web", `spec: {template: {metadata: {annotations: {restartedAt: now}}}}`)
	})
	s.patch("Secret @-web", `stringData: {password: edited}`)
	s.gets("Secret @-web", "data.password", "dW5zZXQ=")
	// The number is a port's merge key, and its name must stay unique.
	s.patch("Service @-web", `[{op: replace, path: /spec/ports/0/port, value: 81}]`)
	s.gets("Service @-web", "spec.ports.0.port", "80")
	s.has("Service @-web", "spec.ports.1", "")
	s.patch("ConfigMap @-web", `{metadata: {labels: {app.kubernetes.io/managed-by: null}, annotations: null}, data: {greeting: null}}`)
	s.gets("ConfigMap @-web", "data.greeting", "hello")
	s.has("ConfigMap @-web", "metadata.annotations.meta~helm~sh/release-name", "@-web")
	s.has("ConfigMap @-web", "data.extra", "mine")
	s.patch("Namespace @", `metadata: {labels: {shturval.tech/system-namespace: null}}`)
	s.gets("Namespace @", "metadata.labels.shturval~tech/system-namespace", "true")
	s.historyIs("@-web", "1:deployed")
}

func TestDriftIgnore(t *testing.T) {
	s := together(t, app)
	const ignore = `driftIgnore: [{paths: [/data/greeting], target: {kind: ConfigMap}}, {paths: [""], target: {kind: Service}}]`
	s.running("@-web", ignore)
	s.delete("Service @-web")
	s.patch("ConfigMap @-web", `data: {greeting: mine, version: mine}`)
	s.gets("ConfigMap @-web", "data.version", "1.0.0")
	s.settled("@-web")
	s.lacks("Service @-web")

	s.running("@-web", `{`+ignore+`, customvalues: {tag: v2}}`)
	s.has("ConfigMap @-web", "data.greeting", "mine")
	s.running("@-web", `{`+ignore+`, customvalues: {greeting: new}}`)
	s.has("ConfigMap @-web", "data.greeting", "new")

	s.ssc("@-web", `driftIgnore: [{paths: [/a], target: {name: "("}}]`)
	s.says("SSC @-web", "Install", "ErrConvertParams", "spec.driftIgnore[0].target.name")
}

func TestAContestedFieldIsGivenUp(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.eventually(func() error {
		s.patch("ConfigMap @-web", `data: {greeting: theirs}`)
		return s.compare("SSC @-web", "status.contested.0.path", "/data/greeting")
	})
	s.says("SSC @-web", "Sync", "FieldContested", "meddler keeps rewriting /data/greeting", "spec.driftIgnore")
	s.patch("ConfigMap @-web", `data: {greeting: theirs, version: edited}`)
	s.gets("ConfigMap @-web", "data.version", "1.0.0")
	s.has("ConfigMap @-web", "data.greeting", "theirs")

	s.patch("SSC @-web", `status: {contested: null}`, "status")
	s.running("@-web", `driftIgnore: [{paths: [/data/greeting]}]`)
	s.says("SSC @-web", "Sync", "InSync")
}

func TestCaseHPAReplicas(t *testing.T) {
	const hpa = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaler, namespace: "@"}
spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "@-web"}}
`
	s := together(t, app.With("1.0.0", files{"templates/hpa.yaml": hpa}), app.With("2.0.0", nil))
	scale := func() { s.patch("Deployment @-web", `spec: {replicas: 3}`, "scale") }
	s.running("@-web", ``)
	scale()
	s.patch("Deployment @-web", setImage("edited"))
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
	s.running("@-web", `customvalues: {tag: v2}`)
	s.has("Deployment @-web", "spec.replicas", "3")

	s.running("@-web", `version: 2.0.0`)
	s.has("Deployment @-web", "spec.replicas", "1")
	scale()
	s.gets("Deployment @-web", "spec.replicas", "1")

	// An autoscaler from outside the chart counts too.
	s.apply(hpa)
	s.quietly("@-web", scale)
}

func TestCaseServerDefaults(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/more.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, annotations: null, creationTimestamp: null}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostNetwork: false
      tolerations: []
      nodeSelector: {}
      containers:
      - name: db
        image: example.test/db:1
        env: [{name: TWICE, value: a}, {name: TWICE, value: b}, {name: EMPTY, value: ""}]
        ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]
        resources: {limits: {cpu: 1, memory: 1024Mi}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  type: NodePort
  clusterIP: ""
  ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "@-aggregated"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: []
`}))
	s.running("@-web", ``)
	s.quietly("@-web")
	s.says("SSC @-web", "Sync", "InSync")
	s.has("StatefulSet db", "spec.volumeClaimTemplates.0.spec.volumeMode", "Filesystem")

	s.running("@-web", `customvalues: {greeting: new}`)
	s.has("StatefulSet db", "metadata.generation", "1")
}

func TestCaseInjectedCA(t *testing.T) {
	webhook := func(name, bundle string) string {
		return fmt.Sprintf(`
- name: %s.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: "@", name: none}, %s}
  rules: [{apiGroups: [nothing.example.test], apiVersions: [v1], operations: [CREATE], resources: [things]}]`, name, bundle)
	}
	s := together(t, app.With("1.0.0", files{"templates/webhook.yaml": `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: "@", labels: {greeting: {{ .Values.greeting }} } }
webhooks:` + webhook("empty", `caBundle: ""`) + webhook("missing", "")}))
	const config = "ValidatingWebhookConfiguration @"
	injected := func() {
		s.Helper()
		s.has(config, "webhooks.0.clientConfig.caBundle", "Q0E=")
		s.has(config, "webhooks.1.clientConfig.caBundle", "Q0E=")
	}
	s.running("@-web", ``)
	s.quietly("@-web", func() {
		s.patch(config, `[{op: add, path: /webhooks/0/clientConfig/caBundle, value: Q0E=}, {op: add, path: /webhooks/1/clientConfig/caBundle, value: Q0E=}]`)
	})
	s.patch(config, `[{op: replace, path: /webhooks/0/rules/0/operations, value: [DELETE]}]`)
	s.gets(config, "webhooks.0.rules.0.operations", `["CREATE"]`)
	injected()
	s.running("@-web", `customvalues: {greeting: new}`)
	s.has(config, "metadata.labels.greeting", "new")
	injected()
}

func TestCaseFinishedJob(t *testing.T) {
	once := strings.Replace(job("once", "v1", ""), "backoffLimit: 0", "ttlSecondsAfterFinished: 0", 1)
	s := alone(t, cluster.Layout{}, app.With("1.0.0", files{"templates/job.yaml": once}))
	s.running("@-web", ``)
	s.goes("Job @-web-once")
	s.quietly("@-web", s.restart)
	s.ready("@-web")
	s.ran("once", 1)
}

func TestCaseOtherNamespace(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/more.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: elsewhere, namespace: "@-other"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "@-role", namespace: "@"}
`}))
	s.namespace("@-other")
	s.running("@-web", ``)
	objects := []string{"ConfigMap @-web", "ConfigMap @-other/elsewhere", "ClusterRole @-role"}
	for _, object := range objects {
		s.returns(object)
	}
	s.settled("@-web")
	s.quietly("@-web")
	s.delete("SSC @-web")
	s.goes("SSC @-web")
	for _, object := range objects {
		s.lacks(object)
	}
}

// atFullLength picks a case's own figure under `make soak`, and a smaller one otherwise.
func atFullLength[T any](full, short T) T {
	if os.Getenv("WHEELHOUSE_SOAK") != "" {
		return full
	}
	return short
}

func TestCaseIdleLoad(t *testing.T) {
	releases, idle := atFullLength(100, 10), atFullLength(10*time.Minute, 6*time.Second)
	s := alone(t, cluster.Layout{}, app)
	for i := range releases {
		s.ssc(fmt.Sprint("@-", i), ``)
	}
	for i := range releases {
		s.ready(fmt.Sprint("@-", i))
	}
	busy := func(r cluster.Request) bool {
		return r.Verb != "watch" && strings.HasPrefix(r.UserAgent, "wheelhouse-")
	}
	s.eventually(func() error {
		if recent := plane.Audit.Since(time.Now().Add(-2*time.Second), busy); len(recent) > 0 {
			return fmt.Errorf("still busy: %v", recent[0])
		}
		return nil
	})

	since, downloads := time.Now(), s.repo.Requests(".tgz")
	<-time.After(idle) // the time that passes is what is tested
	requests := plane.Audit.Since(since, busy)
	t.Logf("%d releases made %d API requests in %s", releases, len(requests), idle)
	for _, r := range requests {
		// A repository is refreshed at its interval.
		if r.Verb != "get" || r.Object.Resource != "shturvalrepoconfigs" {
			t.Errorf("an idle wheelhouse made the request %s", r)
		}
	}
	if got := s.repo.Requests(".tgz"); got != downloads || got != 1 {
		t.Errorf("the chart was downloaded %d times, want once", got)
	}
	s.returns("ConfigMap @-3")
}

func TestOnlyAJobThatDidNotCompleteIsRunAgain(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/job.yaml": job("migrate", "migrate", "")}))
	s.decree("migrate", cluster.Fails)
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "has failed")
	s.decree("migrate", cluster.Runs)
	s.returns("Job @-web-migrate")
	s.ready("@-web")
	s.quietly("@-web", func() { s.delete("Job @-web-migrate") })
	s.ready("@-web")
}

func TestAnEditThatRaisesNoGenerationIsRepaired(t *testing.T) {
	s := alone(t, cluster.Layout{}, chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{"templates/all.yaml": `
{{- if .Values.class }}
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "{{ .Release.Name }}"}, value: 7, description: ours}
{{- else }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}", generation: 3}, data: {from: ours}}
{{- end }}`}})
	meddle := func() {
		s.kubectl(`patch priorityclass @-class --patch {"description":"theirs"}`)
		s.patch("ConfigMap @-exported", `data: {from: theirs}`)
	}
	repaired := func() {
		s.gets("ConfigMap @-exported", "data.from", "ours")
		s.eventually(func() error { return s.holds(s.kubectl("get priorityclass @-class --output json"), `"ours"`) })
	}
	s.cost(func() {
		s.running("@-class", `customvalues: {class: true}`)
		s.running("@-exported", ``)
	})
	s.must(s.wheelhouse.Stop())
	meddle()
	s.must(s.wheelhouse.Start(s.Context()))
	s.cost(repaired)

	meddle()
	repaired()
}

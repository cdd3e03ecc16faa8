package stories

import (
	"fmt"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// workload is an object of the group apps, with further fields of its spec. Its image's tag is the value of its name, or that name.
func workload(kind, name, spec string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: main, image: "example.test/%[2]s:{{ .Values.%[2]s | default %[2]q }}"}]}
  %s
`, kind, name, spec)
}

// unboundClaim is a claim of a class, which the stand-in for a provisioner leaves alone.
func unboundClaim(name, class string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, annotations: {wheelhouse.dev/simulated: waits}}
spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name, class)
}

func (s *story) unhealthy(name string, parts ...string) {
	s.Helper()
	s.says("SSC "+name, "Healthy", "ErrorServiceNotHealthy", parts...)
	s.has("SSC "+name, "status.ready", "false")
}

func TestCaseOnDeleteNotReady(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{
		"templates/db.yaml":   workload("StatefulSet", "db", "updateStrategy: {type: OnDelete}"),
		"templates/hook.yaml": hook("post-install"),
	}))
	s.decree("db", cluster.Crashes)
	s.ssc("@-db", `version: 2.0.0`)
	s.ssc("@-web", `dependency: ["@-db"]`)
	// As under Helm, the hook does not wait for such Pods: it may be what unseals them.
	s.says("SSC @-db", "Install", "Installed")
	s.ran("post-install", 1)
	s.unhealthy("@-db", "StatefulSet @/db does not have all its Pods ready", "Pod db-0 is in a crash loop")
	s.says("SSC @-web", "Install", "WaitingInstallDependency")
	s.lacks("Deployment @-web")

	s.decree("db", cluster.Runs)
	s.ready("@-web")
	// The old Pod runs on until a person deletes it.
	s.running("@-db", `{version: 2.0.0, customvalues: {db: cannot-pull}}`)
	s.delete("Pod db-0")
	s.unhealthy("@-db", "Pod db-0 cannot pull")
}

func TestCaseDeadAPIService(t *testing.T) {
	const name = "v1.dead.@.example.test"
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("post-install"), "templates/api.yaml": `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: ` + name + `}
spec:
  group: dead.@.example.test
  version: v1
  groupPriorityMinimum: 1
  versionPriority: 1
  {{ if not .Values.local }}service: {namespace: "@", name: metrics}{{ end }}`}))
	s.ssc("@-web", ``)
	s.appears("APIService " + name)
	defer s.delete("APIService " + name)
	// The hook does not wait for it, since it may be what supplies the certificate.
	s.says("SSC @-web", "Install", "Installed")
	s.unhealthy("@-web", "APIService "+name+" is not available: ServiceNotFound")
	s.apply(`{apiVersion: v1, kind: Service, metadata: {name: metrics, namespace: "@"}, spec: {ports: [{port: 80}]}}`)
	s.unhealthy("@-web", "is not available: ServicePortError")
	s.running("@-web", `customvalues: {local: true}`)
}

func TestCaseClaimAwaitsConsumer(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/claim.yaml": unboundClaim("dumps", "@-late"), "templates/cron.yaml": `
apiVersion: batch/v1
kind: CronJob
metadata: {name: dump}
spec:
  schedule: "0 0 29 2 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: dump, image: "example.test/dump:v1"}]
          volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]`}))
	s.ssc("@-web", ``)
	s.unhealthy("@-web", "PersistentVolumeClaim @/dumps is not bound, and its StorageClass @-late does not exist")
	s.cli(0, "why @-web").shows("kubectl -n @ describe persistentvolumeclaim dumps")
	s.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: "@-late"}, provisioner: example.test/disk, volumeBindingMode: WaitForFirstConsumer}`)
	s.ready("@-web")
	s.cli(0, "status @-web").shows("PersistentVolumeClaim @/dumps is healthy")

	// The scheduler has placed a Pod, so now a volume is due.
	s.patch("PersistentVolumeClaim dumps", `metadata: {annotations: {volume.kubernetes.io/selected-node: one}}`)
	s.unhealthy("@-web", "its StorageClass @-late has given it no volume")
	s.patch("PersistentVolumeClaim dumps", `status: {phase: Bound, conditions: [{type: FileSystemResizePending, status: "True"}]}`, "status")
	s.ready("@-web")
	s.patch("PersistentVolumeClaim dumps", `status: {phase: Lost}`, "status")
	s.unhealthy("@-web", "PersistentVolumeClaim @/dumps has lost its volume")
}

func TestCaseHookSuspendedJob(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/hook.yaml": job("migrate", "v1", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded") + "  suspend: {{ not .Values.now }}\n",
	}))
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "Installing", "waiting for the pre-install hook Job @/@-web-migrate, which was created suspended")
	s.lacks("Deployment @-web")
	s.patch("Job @-web-migrate", `spec: {suspend: false}`)
	s.ready("@-web")
	s.ran("web-migrate", 1)

	// One that is never resumed is named, and an edit replaces it.
	s.ssc("@-late", `timeout: 2s`)
	s.reported("@-late", "Job @/@-late-migrate is suspended, and has not finished in time")
	s.lacks("Deployment @-late")
	s.running("@-late", `customvalues: {now: true}`)
	s.ran("late-migrate", 1)
}

func TestCaseStringGeneration(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": widget("v1", "w", "size: {{ .Values.replicas }}")}))
	s.running("@-web", ``)
	s.patch("Widget w", `status: {observedGeneration: "1", conditions: [{type: Ready, status: "False", reason: NoQuorum}]}`, "status")
	s.unhealthy("@-web", "Widget @/w is not ready: NoQuorum")
	s.patch("Widget w", `status: {conditions: [{type: Ready, status: true}]}`, "status")
	s.ready("@-web")
	s.ssc("@-web", `customvalues: {replicas: 2}`)
	s.unhealthy("@-web", "Widget @/w has a status that is older than its spec")
	s.patch("Widget w", `status: {observedGeneration: "2"}`, "status")
	s.ready("@-web")
}

func TestARolloutThatAPersonSteersIsReadyWhileItsPodsAre(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/paused.yaml":  workload("Deployment", "front", "paused: {{ .Values.paused | default false }}"),
		"templates/canary.yaml":  workload("StatefulSet", "db", "replicas: 2\n  updateStrategy: {rollingUpdate: {partition: 1}}"),
		"templates/none.yaml":    workload("Deployment", "idle", "replicas: 0"),
		"templates/agent.yaml":   workload("DaemonSet", "agent", "updateStrategy: {type: OnDelete}"),
		"templates/on-call.yaml": job("on-call", "v1", "") + "  suspend: true\n",
	}))
	s.ssc("@-web", `customvalues: {paused: true}`)
	s.unhealthy("@-web", "Deployment @/front is paused")
	s.running("@-web", ``)
	s.running("@-web", `customvalues: {paused: true, front: v2, db: v2}`)
	s.has("Pod db-0", "spec.containers.0.image", "example.test/db:db")
	s.has("Pod db-1", "spec.containers.0.image", "example.test/db:v2")
	s.decree("front", cluster.Crashes)
	s.unhealthy("@-web", "Deployment @/front is paused", "crash loop")
}

func TestAJobThatIsShippedSuspendedCanBeStarted(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/suspended.yaml": job("suspended", "v1", "") + "  suspend: true\n",
		"templates/parked.yaml":    job("parked", "v1", "") + "  parallelism: 0\n  completions: 1\n",
	}))
	s.running("@-web", ``)
	s.patch("Job @-web-suspended", `spec: {suspend: false}`)
	s.patch("Job @-web-parked", `spec: {parallelism: 1}`)
	s.settled("@-web")
	s.running("@-web", `customvalues: {greeting: upgraded}`)
	s.has("Job @-web-suspended", "spec.suspend", "false")
	s.has("Job @-web-parked", "spec.parallelism", "1")
}

func TestAStatefulSetsStuckPodIsNamedAsLeftBehind(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/db.yaml": workload("StatefulSet", "db", "replicas: 1")}))
	s.running("@-web", ``)
	s.ssc("@-web", `customvalues: {db: cannot-pull}`)
	s.unhealthy("@-web", "Pod db-0 cannot pull")
	s.cli(0, "why @-web").shows("Correct the image").hides("delete pod")
	s.ssc("@-web", `customvalues: {db: v2}`)
	s.unhealthy("@-web", "Pod db-0 cannot pull", "keeps an earlier template")
	s.cli(0, "why @-web").shows("kubectl -n @ delete pod db-0")
	s.delete("Pod db-0")
	s.ready("@-web")
}

func TestHealthNamesWhatHoldsEachKindUp(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/settling.yaml": workload("StatefulSet", "db", "minReadySeconds: 3600"),
		"templates/rc.yaml": `
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  template:
    metadata: {labels: {app: old}}
    spec: {containers: [{name: main, image: "example.test/old:crashes"}]}`,
	}), app.With("2.0.0", files{
		"templates/queued.yaml": `
apiVersion: batch/v1
kind: Job
metadata: {name: queued, labels: {kueue.x-k8s.io/queue-name: batch}}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: job, image: "example.test/job:v1"}]}}`,
		"templates/refused.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: refused}
spec:
  selector: {matchLabels: {app: refused}}
  template:
    metadata: {labels: {app: refused}}
    spec: {priorityClassName: "@-missing", containers: [{name: main, image: "example.test/db:v1"}]}`,
	}))
	s.ssc("@-one", ``)
	s.ssc("@-two", `version: 2.0.0`)
	s.unhealthy("@-one", "StatefulSet @/db has Pods that have not been ready for spec.minReadySeconds", "ReplicationController @/old", "crash loop")
	s.unhealthy("@-two", "Job @/queued is suspended", "StatefulSet @/refused", "no PriorityClass with name @-missing")
}

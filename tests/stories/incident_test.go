package stories

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// verified has a hook that waits for the upgrade to be healthy.
var verified = app.With("1.0.0", files{"templates/hook.yaml": job("verify", "verify-{{ .Values.tag }}", "helm.sh/hook: post-upgrade")})

// upgradeHangs brings @-web to where an upgrade to a broken image waits for its health.
func (s *story) upgradeHangs() {
	s.Helper()
	s.running("@-web", ``)
	s.ssc("@-web", `customvalues: {tag: cannot-pull}`)
	s.says("SSC @-web", "Install", "Upgrading", "waiting for Deployment @/@-web to be healthy before the post-upgrade hooks")
}

func (s *story) askForRollback(name string, revision int) {
	s.Helper()
	s.annotate(name, api.AnnotationRollback, strings.Replace(strconv.Quote(serviceconfig.RollbackRequest(revision, time.Now())), "@", `\u0040`, 1))
}

func TestCaseRevertWaits(t *testing.T) {
	s := together(t, verified)
	s.upgradeHangs()
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "cannot pull")
	s.running("@-web", ``)
	s.has("Deployment @-web", imagePath, "example.test/app:v1")
	s.has("Job @-web-verify", imagePath, "example.test/job:verify-v1")
	s.ran("verify", 1)
	s.reported("@-web", "Revision 2 was stopped, because its input was edited")
}

func TestAnEditOfASourceEndsAWaitForHealth(t *testing.T) {
	s := together(t, verified)
	s.namespace("@")
	const source = `{apiVersion: v1, kind: ConfigMap, metadata: {name: source, namespace: "@"}, data: {values.yaml: "tag: %s"}}`
	s.apply(fmt.Sprintf(source, "v1"))
	s.running("@-web", `valuesFrom: [{kind: ConfigMap, name: source}]`)
	s.apply(fmt.Sprintf(source, "cannot-pull"))
	s.says("SSC @-web", "Install", "Upgrading", "to be healthy")
	s.apply(fmt.Sprintf(source, "v2"))
	s.gets("Job @-web-verify", imagePath, "example.test/job:verify-v2")
}

func TestCasePauseAndRollback(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*story){
		"manual": func(s *story) {
			s.patch("SSC @-web", `spec: {mode: manual}`)
			s.ready("@-web")
		},
		"suspended": func(s *story) {
			s.annotate("@-web", api.AnnotationSuspend, `""`)
			s.says("SSC @-web", "Suspended", "Suspended")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, verified)
			s.upgradeHangs()
			pause(s)
			s.historyIs("@-web", "1:deployed 2:failed")
			s.helm("rollback @-web 1")
			s.quietly("@-web", func() { s.gets("SSC @-web", "status.ready", "true") })
			s.historyIs("@-web", "1:superseded 2:failed 3:deployed")
			s.ran("verify", 0)
			if name == "suspended" {
				s.gets("SSC @-web", "status.judgedHelmRevision", "3")
			}
		})
	}
}

func TestARestoredReleaseThatIsSuspendedIsJudged(t *testing.T) {
	s := together(t, app)
	s.running("@-db", ``)
	s.letGo("@-db")
	s.quietly("@-db", func() {
		s.apply(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@-db", annotations: {wheelhouse.dev/suspend: ""}},
  spec: {chart: app, namespace: "@", reponame: "@", customvalues: {greeting: new}}}`)
		s.says("SSC @-db", "Ready", "Suspended", "Version 1.0.0 is healthy")
	})
	s.annotate("@-db", api.AnnotationSuspend, "null")
	s.gets("ConfigMap @-db", "data.greeting", "new")
}

func TestASuspendedReleaseIsJudgedAndNotWritten(t *testing.T) {
	s := together(t, app)
	s.running("@-db", ``)
	s.annotate("@-db", api.AnnotationSuspend, "moving the disk")
	s.says("SSC @-db", "Suspended", "Suspended", "moving the disk")
	s.quietly("@-db", func() {
		s.patch("Deployment @-db", setImage("crashes"))
		s.says("SSC @-db", "Sync", "Suspended", "/spec/template/spec/containers/0/image of Deployment @/@-db")
		s.says("SSC @-db", "Ready", "ErrorServiceNotHealthy")
		s.ssc("@-web", `dependency: ["@-db"]`)
		s.says("SSC @-web", "Install", "WaitingInstallDependency")
		s.ssp("@-edit", "@-db", `customvalues: {greeting: new}`)
		s.says("SSC @-db", "Install", "Suspended")
	})
	s.patch("Deployment @-db", setImage("by-hand"))
	s.says("SSC @-db", "Ready", "Suspended", "moving the disk", "a change waits")
	s.ready("@-web")
	s.historyIs("@-db", "1:deployed")

	s.annotate("@-db", api.AnnotationSuspend, "null")
	s.gets("ConfigMap @-db", "data.greeting", "new")
	s.says("SSC @-db", "Ready", "Ready")
	s.has("Deployment @-db", imagePath, "example.test/app:v1")
	s.patch("Deployment @-db", setImage("again"))
	s.reported("@-db", "DriftRepaired", "which meddler had edited")

	s.annotate("@-web", api.AnnotationSuspend, `""`)
	s.delete("SSC @-web")
	s.says("SSC @-web", "Uninstall", "Suspended")
	s.get("Deployment @-web")
	s.annotate("@-web", api.AnnotationSuspend, "null")
	s.goes("SSC @-web")
}

func TestARollbackEndsAWaitAndHolds(t *testing.T) {
	s := together(t, verified)
	s.upgradeHangs()
	s.delete("Repo @")
	s.goes("Repo @")
	s.askForRollback("@-web", 1)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback, "on request")
	s.has("Deployment @-web", imagePath, "example.test/app:v1")
	s.repoConfig("@", "url: "+s.repo.URL)
	s.gets("Repo @", "status.ready", "true")
	s.quietly("@-web", func() { s.ssc("@-web", `{timeout: 9m, customvalues: {tag: cannot-pull}}`) })
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.returns("Service @-web")
	s.ran("verify", 0)

	s.annotate("@-web", api.AnnotationRollback, "null")
	s.says("SSC @-web", "Install", "Upgrading", "to be healthy")
	s.askForRollback("@-web", 9)
	s.says("SSC @-web", "Install", api.ReasonErrorRollbackService, "revision 9", "not kept")
	s.askForRollback("@-web", 3)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback, "revision 3")
	s.running("@-web", `customvalues: {tag: v2}`)
	s.has("SSC @-web", "metadata.annotations.wheelhouse~dev/rollback", "")
}

func TestAnAbortEndsAHookAndAnEditDoesNot(t *testing.T) {
	s := together(t, migrating)
	s.running("@-db", ``)
	s.annotate("@-db", api.AnnotationAbort, "nothing-runs")
	s.gets("SSC @-db", "metadata.annotations.wheelhouse~dev/abort", "")

	s.decree("migrate-v2", cluster.Waits)
	s.ssc("@-db", `customvalues: {tag: v2}`)
	s.says("SSC @-db", "Install", "Upgrading", "waiting for the pre-upgrade hook Job @/@-db-migrate")
	untouched := s.keeps("Job @-db-migrate")
	s.ssc("@-db", `{timeout: 9m, customvalues: {tag: v2}}`)
	s.gets("SSC @-db", "status.appliedGeneration", s.field("SSC @-db", "metadata.generation"))
	untouched()

	s.annotate("@-db", api.AnnotationAbort, "now")
	s.says("SSC @-db", "Install", api.ReasonReleaseAborted)
	s.goes("Job @-db-migrate")
	s.quietly("@-db")
	s.historyIs("@-db", "1:deployed 2:failed")
	s.returns("Service @-db")

	s.running("@-db", `customvalues: {tag: v3}`)
	s.has("SSC @-db", "metadata.annotations.wheelhouse~dev/abort", "")
}

func TestCaseLastGoodPruned(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	for _, tag := range []string{"crashes", "cannot-pull"} {
		s.ssc("@-web", "customvalues: {tag: "+tag+"}")
		s.says("SSC @-web", "Install", "Installed")
	}
	s.historyIs("@-web", "1:superseded 3:deployed")
	// Nor does it go with the status.
	s.letGo("@-web")
	s.ssc("@-web", `customvalues: {tag: unschedulable}`)
	s.historyIs("@-web", "1:superseded 4:deployed")
	s.askForRollback("@-web", 1)
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
}

func TestCaseOrphanResize(t *testing.T) {
	sets := statefulSet("a", "{{ .Values.size }}", "") + "---" + statefulSet("b", "{{ .Values.size }}", "")
	s := together(t, app.With("1.0.0", files{"templates/sets.yaml": sets}))
	s.running("@-db", `customvalues: {size: 1Gi}`)
	untouched := s.keeps("Pod a-0", "PersistentVolumeClaim data-a-0", "Pod b-0")
	s.ssc("@-db", `customvalues: {size: 2Gi}`)
	s.says("SSC @-db", "Install", "ErrorUpdateService", "kubectl delete statefulset a -n @ --cascade=orphan", "statefulset b -n @ --cascade=orphan")
	s.returns("Service @-db")

	s.kubectl("delete statefulset a -n @ --cascade=orphan")
	s.says("SSC @-db", "Install", "ErrorUpdateService", "run `kubectl delete statefulset b")
	s.settled("@-db")
	s.lacks("StatefulSet a")
	s.kubectl("delete statefulset b -n @ --cascade=orphan")
	s.ready("@-db")
	s.has("StatefulSet a", "spec.volumeClaimTemplates.0.spec.resources.requests.storage", "2Gi")
	untouched()
}

func TestAFailedAttemptDoesNotMakeABrokenRevisionTheLastGoodOne(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": "{{ if .Values.verify }}" + job("verify", "fails", "helm.sh/hook: post-upgrade") + "{{ end }}"}))
	s.running("@-web", ``)
	s.ssc("@-web", `customvalues: {tag: crashes}`)
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy")
	s.ssc("@-web", `customvalues: {tag: v3, verify: true}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "post-upgrade hook failed")
	s.says("SSC @-web", "Healthy", "Healthy")
	s.has("SSC @-web", "status.healthyHelmRevision", "1")
	s.must(s.holds(s.history("@-web"), "1:superseded"))
}

func TestACorrectionOvertakesARollbackThatWaits(t *testing.T) {
	s := together(t, persistent)
	s.running("@-db", ``)
	s.running("@-db", `customvalues: {persistence: true}`)
	untouched := s.keeps("PersistentVolumeClaim @-db-data")
	s.askForRollback("@-db", 1)
	s.waitsForApproval("@-db", "The rollback to revision 1")
	s.running("@-db", `customvalues: {persistence: true, greeting: mended}`)
	s.has("ConfigMap @-db", "data.greeting", "mended")
	untouched()
}

func TestAPostInstallHookThatOutlivesAStopIsNotRunAgain(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("post-install")}))
	s.decree("post-install", cluster.Waits)
	s.ssc("@-db", ``)
	s.says("SSC @-db", "Install", "Installing", "waiting for the post-install hook")
	s.annotate("@-db", api.AnnotationSuspend, `""`)
	s.historyIs("@-db", "1:failed")
	s.decree("post-install", cluster.Runs)
	s.gets("Job @-db-post-install", "status.succeeded", "1")
	s.annotate("@-db", api.AnnotationSuspend, "null")
	s.ready("@-db")
	s.ran("post-install", 1)
}

func TestAHoldOutlastsAPatchThatIsGoneForAMoment(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--take-over-quiet=1h"}}, app)
	s.running("@-web", ``)
	s.ssp("@-bad", "@-web", `customvalues: {tag: crashes}`)
	s.historyIs("@-web", "1:superseded 2:deployed")
	s.askForRollback("@-web", 1)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.settled("@-web")
	s.quietly("@-web", func() {
		s.delete("SSP @-bad")
		s.says("SSC @-web", "Install", api.ReasonWaitingTakeOver)
		s.ssp("@-bad", "@-web", `customvalues: {tag: crashes}`)
		s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	})
}

func TestAHoldOutlastsOtherInputThatIsGoneForAMoment(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--take-over-quiet=1h"}}, app)
	const source, from = `{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: "@"}, data: {values.yaml: "extra: 1"}}`, `valuesFrom: [{kind: ConfigMap, name: extra, optional: true}]`
	s.namespace("@")
	s.apply(source)
	s.running("@-web", from)
	s.ssp("@-note", "@-web", `customvalues: {greeting: unrelated}`)
	s.gets("SSC @-web", "status.healthyHelmRevision", "2")
	s.ssc("@-web", "{customvalues: {tag: crashes}, "+from+"}")
	s.gets("SSC @-web", "status.helmRevision", "3")
	s.askForRollback("@-web", 2)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.settled("@-web")
	s.quietly("@-web", func() {
		s.delete("SSP @-note")
		s.says("SSC @-web", "Install", api.ReasonWaitingTakeOver)
		s.ssp("@-note", "@-web", `customvalues: {greeting: unrelated}`)
		s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
		s.delete("ConfigMap extra")
		s.says("SSC @-web", "Install", api.ReasonWaitingTakeOver)
		s.apply(source)
		s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	})
}

func TestARevisionThatWasMendedByHandIsNotTheLastGoodOne(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.ssc("@-web", `customvalues: {tag: crashes}`)
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy")
	s.annotate("@-web", api.AnnotationSuspend, `""`)
	s.says("SSC @-web", "Suspended", "Suspended")
	s.patch("Deployment @-web", setImage("by-hand"))
	s.says("SSC @-web", "Healthy", "Healthy")
	s.has("SSC @-web", "status.healthyHelmRevision", "1")

	s.helm("rollback @-web 1")
	s.gets("SSC @-web", "status.judgedHelmRevision", "3")
	s.says("SSC @-web", "Ready", "Suspended", "a change waits")
	s.annotate("@-web", api.AnnotationSuspend, "null")
	s.gets("SSC @-web", "status.helmRevision", "4")
	s.cli(0, "rollback @-web --yes")
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
}

// migrationAborted leaves the release held on its revision 2, whose pre-upgrade hook was ended.
func (s *story) migrationAborted(name string) {
	s.running(name, ``)
	s.decree("migrate-v2", cluster.Waits)
	s.ssc(name, `customvalues: {tag: v2}`)
	s.says("SSC "+name, "Install", "Upgrading", "waiting for the pre-upgrade hook")
	s.annotate(name, api.AnnotationAbort, "now")
	s.says("SSC "+name, "Install", api.ReasonReleaseAborted)
}

var migrating = app.With("1.0.0", files{"templates/hook.yaml": job("migrate", "migrate-{{ .Values.tag }}", "helm.sh/hook: pre-upgrade")})

func TestNoRollbackGoesToARevisionThatNeverCompleted(t *testing.T) {
	s := together(t, migrating)
	s.migrationAborted("@-db")
	s.cli(1, "rollback @-db 2 --yes").shows("would skip its hooks", "name one of 1 (1.0.0, deployed)")
	s.askForRollback("@-db", 2)
	s.says("SSC @-db", "Install", api.ReasonErrorRollbackService, "would skip its hooks")
	s.has("Deployment @-db", imagePath, "example.test/app:v1")
}

func TestTheDependentOfAnAbortedReleaseComesBack(t *testing.T) {
	s := together(t, migrating)
	s.running("@-db", ``)
	s.running("@-web", `dependency: ["@-db"]`)
	s.migrationAborted("@-db")
	s.loseAllButTheRecords("@-web", "Deployment @-web")
	s.loseAllButTheRecords("@-db", "Deployment @-db")
	s.ssc("@-web", `dependency: ["@-db"]`)
	s.apply(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@-db", annotations: {wheelhouse.dev/abort: now}},
  spec: {chart: app, namespace: "@", reponame: "@", customvalues: {tag: v2}}}`)
	s.says("SSC @-db", "Healthy", "Healthy")
	s.says("SSC @-db", "Install", api.ReasonReleaseAborted)
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
	s.historyIs("@-db", "1:deployed 2:failed")
}

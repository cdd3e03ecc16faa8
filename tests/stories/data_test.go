package stories

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// persistent has a claim while the value persistence is set, and no object at all while the value nothing is.
var persistent = func() chartserver.Chart {
	all := files{"templates/claim.yaml": "{{ if .Values.persistence }}" + claim("{{ .Release.Name }}-data ", "") + "{{ end }}"}
	for name, content := range app.With("", all).Files {
		if strings.HasPrefix(name, "templates/") {
			all[name] = "{{ if not .Values.nothing }}" + content + "{{ end }}"
		}
	}
	return app.With("1.0.0", all)
}()

// waitsForApproval checks that a change waits and says why, and returns the id of its plan.
func (s *story) waitsForApproval(name string, parts ...string) string {
	s.Helper()
	s.says("SSC "+name, "Install", api.ReasonWaitingApproval, parts...)
	s.reported(name, append(parts, "Warning WaitingApproval")...)
	return s.field("SSC "+name, "status.pendingPlan")
}

func (s *story) annotate(name, key, value string) {
	s.Helper()
	s.patch("SSC "+name, fmt.Sprintf(`metadata: {annotations: {%s: %s}}`, key, value))
}

func (s *story) approve(name, id string) { s.annotate(name, api.AnnotationApprove, strconv.Quote(id)) }

// letGo deletes a service config, and leaves its release running.
func (s *story) letGo(name string) {
	s.Helper()
	s.patch("SSC "+name, `spec: {deletionPolicy: orphan}`)
	s.delete("SSC " + name)
	s.goes("SSC " + name)
}

func TestCaseTakeoverBeforePatch(t *testing.T) {
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("WHEELHOUSE_TAKEOVERS"), "10"))
	s := alone(t, cluster.Layout{}, persistent)
	s.namespace("@")
	chart := s.packed(persistent)
	var configs, patches []string
	for i := range count {
		name := fmt.Sprint("@-db-", i)
		s.helm("install " + name + " " + chart + " --set persistence=true")
		// Half of them are switched on by their patch, and none would ask before it deletes a claim.
		configs = append(configs, sscFile(name, "chart: app\nversion: 1.0.0\ndataLoss: allow\nmode: "+[]string{"auto", "absent"}[i%2]))
		patches = append(patches, fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "%s"},
			spec: {shturvalServiceConfigName: "%[1]s", mode: auto, customvalues: {persistence: true}}}`, name))
	}
	s.gets("Repo @", "status.ready", "true")
	since := time.Now()
	_, err := plane.Kubectl(t.Context(), s.fill(strings.Join(configs, "\n---\n")), "apply", "-f", "-")
	s.must(err)
	_, err = plane.Kubectl(t.Context(), s.fill(strings.Join(patches, "\n---\n")), "apply", "-f", "-")
	s.must(err)
	for i := range count {
		s.ready(fmt.Sprint("@-db-", i))
		s.historyIs(fmt.Sprint("@-db-", i), "1:deployed")
	}
	if writes := slices.DeleteFunc(s.writes(since), func(r cluster.Request) bool { return r.Object.Resource == "namespaces" }); len(writes) > 0 {
		t.Fatalf("the take-over wrote %v", writes)
	}

	// One that really differs is upgraded, once the writes have ended.
	s.helm("install @-other " + chart)
	s.ssc("@-other", `customvalues: {greeting: new}`)
	s.says("SSC @-other", "Install", api.ReasonWaitingTakeOver)
	s.historyIs("@-other", "1:superseded 2:deployed")
}

func TestCaseClaimPruned(t *testing.T) {
	t.Parallel()
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: extra, namespace: "@"}, stringData: {values.yaml: "persistence: true"}}`
	const optional = "iscritical: true\nvaluesFrom: [{kind: Secret, name: extra, optional: true}]\n"
	for name, tt := range map[string]struct {
		spec          string
		give, takeOff func(*story)
		says          string
	}{
		"a Secret is gone": {optional, func(s *story) { s.apply(secret) }, func(s *story) { s.delete("Secret extra") }, ""},
		"a patch is gone":  {"", func(s *story) { s.ssp("@-data", "@-db", `customvalues: {persistence: true}`) }, func(s *story) { s.delete("SSP @-data") }, ""},
		"nothing is rendered": {
			"customvalues: {persistence: true}", func(s *story) { s.ssp("@-off", "@-db", `customvalues: {-nothing: ""}`) },
			func(s *story) { s.ssp("@-off", "@-db", `customvalues: {nothing: true}`) }, "no object",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, persistent)
			s.exposeAPI()
			s.namespace("@")
			tt.give(s)
			s.running("@-db", tt.spec)
			untouched := s.keeps("PersistentVolumeClaim @-db-data", "Deployment @-db")
			s.quietly("@-db", func() {
				tt.takeOff(s)
				id := s.waitsForApproval("@-db", "delete PersistentVolumeClaim @/@-db-data", tt.says)
				if plan := s.cli(2, "plan @-db -o json"+viaAPI).plan(); plan.Id != id || !plan.NeedsApproval || !strings.Contains(plan.DataLoss[0], "-db-data") {
					t.Fatalf("the plan %s waits, and the command shows %v", id, plan)
				}
				tt.give(s)
				s.ready("@-db")
				s.has("SSC @-db", "status.pendingPlan", "")
			})
			untouched()

			tt.takeOff(s)
			s.approve("@-db", s.waitsForApproval("@-db"))
			s.goes("PersistentVolumeClaim @-db-data")
			s.ready("@-db")
		})
	}
}

func statefulSet(name, size, spec string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %s}
spec:
  %s
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: db, image: "example.test/db:v1"}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %[3]s }}}}]
`, name, spec, size)
}

func TestWhatTakesAClaimWithItWaits(t *testing.T) {
	t.Parallel()
	const policy = "persistentVolumeClaimRetentionPolicy: "
	ownClaim := func(s *story) {
		owner := func(object string) string {
			obj := s.get(object)
			return fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: %q, kind: %s, name: %s, uid: %s}]}`, obj.GetAPIVersion(), obj.GetKind(), obj.GetName(), obj.GetUID())
		}
		// As an operator would: the resource owns an object, which owns the claim.
		s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: instance, namespace: "@"}}` + "\n---\n" + claim(`made, namespace: "@"`, ""))
		s.patch("ConfigMap instance", owner("Widget db"))
		s.patch("PersistentVolumeClaim made", owner("ConfigMap instance"))
	}
	for name, tt := range map[string]struct {
		before, after string
		meanwhile     func(*story)
		// says is empty for a change that does not wait.
		says string
	}{
		"a StatefulSet that deletes its claims": {before: statefulSet("db", "1Gi", policy+"{whenDeleted: Delete}"), says: "delete StatefulSet @/db, and with it"},
		"a StatefulSet that retains them":       {before: statefulSet("db", "1Gi", "")},
		"fewer replicas, which delete theirs": {
			before: statefulSet("db", "1Gi", "replicas: 2\n  "+policy+"{whenScaled: Delete}"),
			after:  statefulSet("db", "1Gi", "replicas: 1\n  "+policy+"{whenScaled: Delete}"), says: "take Pods from StatefulSet @/db",
		},
		"a resource that owns a claim":  {before: widget("v1", "db", ""), meanwhile: ownClaim, says: "delete Widget @/db, and with it PersistentVolumeClaim @/made"},
		"a resource that asks for disk": {before: widget("v1", "db", "storage: 1Gi"), says: "delete Widget @/db, whose operator"},
		"any other resource":            {before: widget("v1", "db", "size: 1")},
		"a claim that is kept":          {before: claim("data", "helm.sh/resource-policy: keep")},
	} {
		t.Run(name, func(t *testing.T) {
			base := app.With("1.0.0", files{"crds/widget.yaml": widgetCRD("storage: {type: string}")})
			s := together(t, base.With("1.0.0", files{"templates/db.yaml": tt.before}), base.With("2.0.0", files{"templates/db.yaml": tt.after}))
			s.running("@-db", ``)
			if tt.meanwhile != nil {
				tt.meanwhile(s)
			}
			s.ssc("@-db", `version: 2.0.0`)
			if tt.says != "" {
				s.waitsForApproval("@-db", tt.says)
				s.historyIs("@-db", "1:deployed")
				s.ssc("@-db", `{version: 2.0.0, dataLoss: allow}`)
			}
			s.ready("@-db")
		})
	}
}

func TestARollbackThatDropsAClaimWaits(t *testing.T) {
	s := together(t, persistent)
	s.exposeAPI()
	s.running("@-db", `onFailure: rollback`)
	s.ssc("@-db", `{onFailure: rollback, timeout: 1s, customvalues: {persistence: true, tag: crashes}}`)
	id := s.waitsForApproval("@-db", "The rollback to revision 1", "delete PersistentVolumeClaim @/@-db-data")
	s.cli(2, "plan @-db -o json"+viaAPI).shows("ACTION_ROLLBACK", id)
	s.approve("@-db", id)
	s.says("SSC @-db", "Install", api.ReasonReleaseRollback)
	s.goes("PersistentVolumeClaim @-db-data")
}

func TestAReleaseIsNotRemovedBecauseItsPatchIsGone(t *testing.T) {
	s := together(t, persistent)
	s.ssp("@-on", "@-db", `mode: auto`)
	s.running("@-db", `{mode: absent, customvalues: {persistence: true}}`)
	s.quietly("@-db", func() {
		s.delete("SSP @-on")
		s.says("SSC @-db", "Uninstall", api.ReasonWaitingApproval, "delete PersistentVolumeClaim @/@-db-data")
		s.ssp("@-on", "@-db", `mode: auto`)
		s.ready("@-db")
	})
	s.ssp("@-on", "@-db", `mode: absent`)
	s.goes("PersistentVolumeClaim @-db-data")
}

func TestTheFlagAllowsDataLoss(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--data-loss=allow"}}, persistent)
	s.running("@-db", `customvalues: {persistence: true}`)
	s.ssc("@-db", `dataLoss: ask`)
	s.waitsForApproval("@-db")
	s.running("@-db", ``)
	s.goes("PersistentVolumeClaim @-db-data")
}

func TestCaseRecordDeleted(t *testing.T) {
	t.Parallel()
	for _, statusToo := range []bool{false, true} {
		t.Run(fmt.Sprint("status lost ", statusToo), func(t *testing.T) {
			s := together(t, app.With("1.0.0", files{"templates/root.yaml": hookPassword, "templates/hook.yaml": hook("post-install")}))
			s.running("@-db", ``)
			untouched := s.keeps("Secret @-db-root", "Deployment @-db")
			const record = "Secret sh.helm.release.v1.@-db.v1"
			s.patch(record, `data: {release: YnJva2Vu}`)
			s.ssc("@-db", `customvalues: {greeting: new}`)
			s.eventually(func() error {
				return s.holds(s.field("SSC @-db", "status.conditions"), "cannot be read", "wheelhouse approve")
			})
			if statusToo {
				s.letGo("@-db")
			}
			s.delete(record)
			s.ssc("@-db", `customvalues: {greeting: new}`)
			id := s.waitsForApproval("@-db", "record is gone", "runs no install hook")
			s.historyIs("@-db", "")

			s.approve("@-db", id)
			s.ready("@-db")
			s.has("ConfigMap @-db", "data.greeting", "new")
			s.historyIs("@-db", "1:deployed")
			s.ran("post-install", 1)
			untouched()

			s.eventually(func() error {
				if annotations := s.field("SSC @-db", "metadata.annotations"); strings.Contains(annotations, id) {
					return fmt.Errorf("the approval could be used again: %s", annotations)
				}
				return nil
			})
		})
	}
}

func TestAnInterruptedInstallDoesNotDrawItsPasswordAgain(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/root.yaml": hookPassword, "templates/hook.yaml": hook("post-install")}))
	s.ssc("@-db", `customvalues: {tag: cannot-pull}`)
	s.says("SSC @-db", "Install", "Installing", "to be healthy")
	untouched := s.keeps("Secret @-db-root")
	s.running("@-db", ``)
	s.ran("post-install", 1)
	untouched()
}

func TestCaseHookJobsPileUp(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": job("migrate-{{ .Release.Revision }}", "migrate", "helm.sh/hook: pre-upgrade")}))
	s.running("@-db", ``)
	s.decree("migrate", cluster.Waits)
	s.ssc("@-db", `{timeout: 1s, customvalues: {greeting: new}}`)
	s.says("SSC @-db", "Install", "ErrorUpdateService", "Job @/@-db-migrate-2", "still runs", "wheelhouse abort")
	untouched := s.keeps("Job @-db-migrate-2")
	s.ssc("@-db", `{timeout: 1s, customvalues: {greeting: edited}}`)
	s.settled("@-db")
	s.ran("migrate", 1)
	untouched()

	// Attempts that fail one after the other leave one Job, which goes with the release.
	s.decree("migrate", cluster.Fails)
	s.eventually(func() error { return s.holds(s.history("@-db"), "4:failed") })
	s.goes("Job @-db-migrate-2")
	s.goes("Job @-db-migrate-3")
	s.decree("migrate", cluster.Waits)
	s.says("SSC @-db", "Install", "ErrorUpdateService", "still runs")
	s.delete("SSC @-db")
	s.goes("SSC @-db")
	if left := s.kubectl("get jobs -n @ -o name"); left != "" {
		t.Errorf("these have outlived the release: %s", left)
	}
}

func TestAnEditReplacesAHookThatNeverStarted(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": job("migrate", "{{ .Values.hook }}", "helm.sh/hook: pre-install")}))
	s.ssc("@-db", `{timeout: 1s, customvalues: {hook: cannot-pull}}`)
	s.says("SSC @-db", "Install", "ErrorInstallService", "still runs")
	s.running("@-db", `customvalues: {hook: mended}`)
}

func TestCaseUpgradeLoop(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/token.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {key: "{{ randAlpha 16 }}"}}`}))
	s.ssc("@-web", `valuesFrom: [{kind: Secret, name: token, key: key, targetPath: password, optional: true}]`)
	s.says("SSC @-web", "Install", api.ReasonUpgradeLoop, "Secret @/token")
	s.reported("@-web", "Warning UpgradeLoop")
	s.quietly("@-web")
	s.has("SSC @-web", "status.helmRevision", "4")
	s.running("@-web", ``)
}

func TestASecretThatOnlyAFailedRevisionReadIsMasked(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/zz.yaml": "{{ if .Values.bad }}" + rejected + "{{ end }}"}))
	s.exposeAPI()
	s.running("@-web", `approval: auto`)
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@"}, stringData: {token: only-once-read}}`)
	s.ssc("@-web", `{preflight: skip, valuesFrom: [{kind: Secret, name: db, key: token, targetPath: greeting}], customvalues: {bad: true}}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService")
	s.has("ConfigMap @-web", "data.greeting", "only-once-read")
	s.ssc("@-web", `approval: manual`)
	s.says("SSC @-web", "Install", api.ReasonWaitingApproval)
	s.cli(2, "plan @-web"+viaAPI).shows("+ greeting: hello").hides("only-once-read")
}

func TestDriftRepairDeletesNoClaim(t *testing.T) {
	set := statefulSet("db", "1Gi", "replicas: 1\n  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")
	s := together(t, app.With("1.0.0", files{"templates/db.yaml": set}))
	s.running("@-db", ``)
	s.patch("StatefulSet db", `spec: {replicas: 2}`)
	s.says("SSC @-db", "Sync", "ErrorCheckDrift", "take Pods from StatefulSet @/db")
	s.has("StatefulSet db", "spec.replicas", "2")
	s.running("@-db", `dataLoss: allow`)
	s.gets("StatefulSet db", "spec.replicas", "1")
}

func TestAClaimThatBecomesAHookStays(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/claim.yaml": claim("data", "")}),
		app.With("2.0.0", files{"templates/claim.yaml": claim("data", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded")}))
	s.running("@-db", ``)
	untouched := s.keeps("PersistentVolumeClaim data")
	s.running("@-db", `version: 2.0.0`)
	untouched()
}

func TestADeleteHookThatRunsOnIsNotStartedAgain(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-delete")}))
	s.running("@-db", ``)
	s.decree("pre-delete", cluster.Waits)
	s.ssc("@-db", `{mode: absent, timeout: 1s}`)
	s.says("SSC @-db", "Uninstall", "ErrorRemoveService", "still runs")
	s.ran("pre-delete", 1)
	s.ssc("@-db", `{mode: absent, extraargs: {no-hooks: "true"}}`)
	s.says("SSC @-db", "Uninstall", "Uninstalled")
	s.lacks("Job @-db-pre-delete")
}

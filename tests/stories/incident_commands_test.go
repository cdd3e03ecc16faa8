package stories

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestSuspendAndResumeFromTheCommandLine(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.running("@-web", ``)
	s.cli(0, "resume @-web").shows("@-web has nothing to resume")
	s.cli(1, "suspend @-wbe").shows(`did you mean "@-web"?`)
	s.cli(1, "suspend @-web --all").shows("usage")

	// A right on the one service config is enough.
	s.kubectl("create clusterrole @ --verb get,patch --resource shturvalserviceconfigs --resource-name @-web")
	s.kubectl("create clusterrolebinding @ --clusterrole @ --user @-oncall")
	s.eventually(func() error { return s.command("suspend @-web --reason migration --as @-oncall").Run() })
	s.says("SSC @-web", "Suspended", "Suspended")
	s.cli(0, "suspend @-web").shows("suspended already (migration)")
	s.cli(0, "wait @-web")
	s.cli(1, "rollback @-web --yes").shows("is suspended (migration)", "--resume")
	s.cli(1, "abort @-web").shows("--resume")
	s.cli(1, "doctor --system-namespace @").shows("are suspended")

	s.patch("Deployment @-web", setImage(string(cluster.CannotPull)))
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy")
	s.says("SSC @-web", "Sync", "Suspended")
	s.cli(0, "status -n @").shows("ErrorServiceNotHealthy Suspended: migration. Deployment")
	s.cli(0, "status @-web -o json").shows(`"suspended": true`, `"suspendReason": "migration"`)
	s.stream("status --watch -n @ -o json" + viaAPI)(`"suspended": true`)
	s.cli(0, "resume @-web --as @-oncall").shows("this is from the status", "Deployment @/@-web", "Resumed @-web")
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
	s.cli(0, "wait @-web")

	s.cli(0, "suspend @-web")
	s.ssc("@-web", `customvalues: {greeting: later}`)
	s.cli(1, "wait @-web").shows("until a person acts", "A change waits", "wheelhouse resume @-web")
	s.cli(0, "resume @-web"+viaAPI).shows("later", "Resumed @-web")
	s.cli(0, "wait @-web")
	s.has("ConfigMap @-web", "data.greeting", "later")
}

// It does not run beside other stories, since --all would reach their releases.
func TestSuspendAllNeedsNoRunningWheelhouse(t *testing.T) {
	s := begin(t, &cluster.Wheelhouse{}, nil)
	s.ssc("@-a", ``)
	s.ssc("@-b", ``)
	s.cli(0, "suspend @-a --reason audit").shows("has yet to confirm")
	s.cli(0, "suspend --all --reason outage").shows("@-a is suspended already (audit)", "Suspended @-b")
	s.has("SSC @-b", "metadata.annotations.wheelhouse~dev/suspend", "outage")
	s.cli(0, "resume --all").shows("The release is installed", "Resumed @-a", "Resumed @-b")
	s.cli(0, "status -n @ -o json").hides(`"suspended": true`)
}

func TestRollbackFromTheCommandLine(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"templates/hook.yaml": hook("post-upgrade")}))
	s.running("@-web", ``)
	s.cli(1, "rollback @-web").shows("no earlier revision", "1 (1.0.0, deployed)")
	s.ssc("@-web", `{version: 2.0.0, customvalues: {tag: cannot-pull}}`)
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "cannot pull")
	s.cli(0, "why @-web").shows("cannot pull the image", "wheelhouse rollback @-web").hides("hook may be running")
	s.cli(1, "rollback @-web 7").shows("revision 7 of @-web is not kept", "1 (1.0.0, deployed)").hides("pending-upgrade")
	s.cli(1, "rollback @-web", "n").shows("roll back @/@-web from 2.0.0 to app 1.0.0", "+ - image: example.test/app:v1", "Restarts: Deployment @/@-web", "not rolled back")
	s.has("SSC @-web", "metadata.annotations.wheelhouse~dev/rollback", "")

	s.cli(0, "rollback @-web", "y").shows("to revision 1")
	s.ssc("@-shop", `dependency: ["@-web"]`)
	s.cli(1, "wait @-shop").shows("@-shop waits for @-web", "@-web: ReleaseRollback", "wheelhouse resume @-web")
	s.has("Deployment @-web", imagePath, "example.test/app:v1")
	s.cli(0, "history @-web").shows("Install 1.0.0 Healthy", "Upgrade 2.0.0 Stopped tag SSC @-web by", "Rollback 1.0.0")

	s.ssc("@-web", `{version: 2.0.0, customvalues: {tag: v2}}`)
	s.cli(0, "wait @-web @-shop")
	s.cli(0, "suspend @-web")
	s.cli(0, "rollback @-web --yes --resume")
	s.gets("Deployment @-web", imagePath, "example.test/app:v1")
	s.cli(0, "resume @-web")
	s.cli(0, "wait @-web")
	s.has("Deployment @-web", imagePath, "example.test/app:v2")

	s.running("@-web", `mode: manual`)
	s.cli(1, "rollback @-web --yes").shows("the mode of @-web is manual")
}

func TestARollbackThatDeletesAClaimSaysSoAndWaits(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"templates/claim.yaml": claim("data", "")}))
	s.exposeAPI()
	s.running("@-db", ``)
	s.running("@-db", `version: 2.0.0`)
	kept := s.keeps("PersistentVolumeClaim data")
	s.cli(0, "rollback @-db --yes").shows("app 1.0.0 Data loss: PersistentVolumeClaim @/data", "waits for `wheelhouse approve @-db`")
	s.cli(1, "wait @-db").shows("WaitingApproval", "wheelhouse approve @-db")
	kept()
	s.cli(0, "approve @-db"+viaAPI, "y").shows("roll back @/@-db", "Data loss:")
	s.cli(1, "wait @-db").shows("ReleaseRollback")
	s.goes("PersistentVolumeClaim data")
}

func TestAbortFromTheCommandLine(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-upgrade")}))
	s.running("@-web", ``)
	s.cli(1, "abort @-web").shows("no revision that is under way or has failed")
	s.decree("pre-upgrade", cluster.Waits)
	s.ssc("@-web", `customvalues: {greeting: new}`)
	s.says("SSC @-web", "Install", "Upgrading", "pre-upgrade hook")
	s.appears("Job @-web-pre-upgrade")
	s.cli(0, "why @-web").shows("kubectl -n @ logs job/@-web-pre-upgrade", "wheelhouse abort @-web")
	s.cli(0, "abort @-web").shows("ends the hook Job @/@-web-pre-upgrade")
	s.cli(1, "wait @-web").shows("ReleaseAborted")
	s.goes("Job @-web-pre-upgrade")

	s.decree("pre-upgrade", cluster.Runs)
	s.cli(0, "resume @-web").shows("The aborted change is tried again")
	s.cli(0, "wait @-web")
	s.has("ConfigMap @-web", "data.greeting", "new")
}

func TestWaitCanFollowAnApprovalOrAnEditOfASecret(t *testing.T) {
	s := together(t, app)
	input := func(greeting string) {
		s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: "@"}, stringData: {values.yaml: "greeting: ` + greeting + `"}}`)
	}
	s.namespace("@")
	input("first")
	s.ssc("@-web", `{approval: manual, valuesFrom: [{kind: Secret, name: input}]}`)
	s.cli(1, "wait @-web").shows("until a person acts", "wheelhouse approve @-web")
	s.cli(0, "approve @-web --plan "+s.field("SSC @-web", "status.pendingPlan"))
	s.cli(0, "wait @-web")

	input("second")
	s.says("SSC @-web", "Install", "WaitingApproval")
	input("first")
	s.cli(0, "wait @-web")
}

func TestHistoryHasHelmsRevisionsAndMasksTheirDiff(t *testing.T) {
	s := together(t, app)
	s.helm("install @-web " + s.packed(app) + " --create-namespace --set greeting=first-token")
	s.helm("upgrade @-web " + s.packed(app) + " --set greeting=second-token,password=old-password")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: "@"}, stringData: {values.yaml: "greeting: third-token"}}`)
	s.ssc("@-web", `mode: manual`)
	s.cli(0, "history @-web").shows("Install 1.0.0 Deployed", "Upgrade 1.0.0 Deployed greeting, password")
	s.cli(0, "history @-web 1 2").shows("change the values", "change Secret @/@-web").hides("-token", "old-password")

	s.running("@-web", `{valuesFrom: [{kind: Secret, name: input}], customvalues: {tag: public-tag}}`)
	s.cli(0, "history @-web -o yaml").shows("revision: 2", "revision: 3", "object: Secret @/input")
	for _, format := range []string{"text", "json"} {
		s.cli(0, "history @-web 2 3 -o "+format).shows("app:public-tag", "ConfigMap @/@-web").hides("-token", "old-password")
	}
	s.cli(1, "history @-web 2 9").shows("revision 9 of @-web is not kept")
}

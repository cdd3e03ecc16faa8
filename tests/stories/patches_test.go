package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestPatchesMergeInOrder(t *testing.T) {
	s := together(t, app)
	s.ssp("@-b", "@-web", `{patchOrder: 1, customvalues: {greeting: b, map: {-gone: "", b: 1}, list: [b]}}`)
	s.says("SSP @-b", "Accepted", "SSCNotFound", "@-web")
	s.says("SSP @-b", "Applied", "NotAppliedYet")
	s.ssp("@-a", "@-web", `{patchOrder: 1, customvalues: {greeting: a, map: {a.b/c: 1}}}`)
	s.ssp("@-z", "@-web", `customvalues: {greeting: z, map: {z: 1}}`)

	ssc := s.running("@-web", `customvalues: {map: {gone: 1, kept: 1}, list: [1, 2]}`)
	s.has("SSC @-web", "status.appliedPatches", `["@-z","@-a","@-b"]`)
	s.has("SSC @-web", "status.appliedCustomValues", `{"greeting":"b","list":["b"],"map":{"a.b/c":1,"b":1,"kept":1,"z":1}}`)
	s.has("ConfigMap @-web", "data.greeting", "b")
	s.historyIs("@-web", "1:deployed")

	s.says("SSP @-b", "Applied", "Applied")
	s.says("SSP @-b", "Accepted", "Accepted")
	s.has("SSP @-b", "status.observedGeneration", "1")
	s.has("SSP @-b", "metadata.labels.ops~shturval~tech/ssc", "@-web")
	s.has("SSP @-b", "metadata.ownerReferences",
		fmt.Sprintf(`[{"apiVersion":"ops.shturval.tech/v1beta2","kind":"ShturvalServiceConfig","name":"@-web","uid":"%s"}]`, ssc.UID))

	s.delete("SSP @-b")
	s.gets("ConfigMap @-web", "data.greeting", "a")
	s.delete("SSC @-web")
	s.goes("SSP @-a")
}

func TestAPatchIsRetargeted(t *testing.T) {
	s := together(t, app)
	s.ssp("@-patch", "@-one", `customvalues: {greeting: patched}`)
	s.running("@-one", ``)
	s.running("@-two", ``)

	s.ssp("@-patch", "@-two", `customvalues: {greeting: patched}`)
	s.gets("ConfigMap @-one", "data.greeting", "hello")
	s.gets("ConfigMap @-two", "data.greeting", "patched")
	s.has("SSP @-patch", "metadata.ownerReferences.0.name", "@-two")
	s.has("SSP @-patch", "metadata.ownerReferences.1", "")
	s.has("SSP @-patch", "metadata.labels.ops~shturval~tech/ssc", "@-two")

	s.ssp("@-patch", "no/body, a=b", `customvalues: {greeting: patched}`)
	s.says("SSP @-patch", "Accepted", "SSCNotFound")
	s.has("SSP @-patch", "metadata.ownerReferences", "")
	s.gets("ConfigMap @-two", "data.greeting", "hello")
}

func TestAPatchOverridesTheMode(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.ssp("@-off", "@-web", `mode: absent`)
	s.says("SSC @-web", "Uninstall", "Uninstalled")
	s.has("SSC @-web", "status.appliedMode", "absent")
	s.lacks("Deployment @-web")

	s.delete("SSP @-off")
	s.ready("@-web")
	s.get("Deployment @-web")
}

func TestInputPastALimitHoldsUpOnlyItsOwnRelease(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `customvalues: {greeting: good}`)

	s.quietly("@-web", func() {
		s.ssp("@-deep", "@-web", ``)
		s.patch("SSP @-deep", `spec: {customvalues: `+strings.Repeat("{a: ", 70)+"1"+strings.Repeat("}", 71))
		s.says("SSC @-web", "Patch", "PatchFailed", "patch @-deep", "limit of 64 levels")
		s.says("SSP @-deep", "Applied", "NotAppliedYet", "limit of 64 levels")
		s.patch("SSP @-deep", `spec: {customvalues: {a: `+strings.Repeat("x", 600<<10)+`}}`)
		s.says("SSC @-web", "Patch", "PatchFailed", "limit is 512 KiB")
		s.says("SSC @-web", "Ready", "PatchFailed")
	})
	s.running("@-other", ``)
	s.delete("SSP @-deep")
	s.ready("@-web")

	for i := range serviceconfig.MaxPatches + 1 {
		s.ssp(fmt.Sprint("@-many-", i), "@-crowded", ``)
	}
	s.ssc("@-crowded", ``)
	s.says("SSC @-crowded", "Patch", "PatchFailed", "limit is 256")
}

func TestAPatchSetsTheVersion(t *testing.T) {
	s := together(t, app, app.With("1.1.0", nil), app.With("2.0.0", nil))
	s.running("@-web", ``)
	s.exposeAPI()
	patch := `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "@-a"}, spec: {shturvalServiceConfigName: "@-web", version: "%s"}}`
	s.cli(2, "plan -f -"+viaAPI, fmt.Sprintf(patch, "1.x")).shows("from 1.0.0 to app 1.1.0")
	s.cli(1, "lint -f -", fmt.Sprintf(patch, "newest")).shows(`"newest" is neither a version nor a range`)

	s.ssp("@-a", "@-web", `version: 1.x`)
	s.gets("SSC @-web", "status.currentVersion", "1.1.0")
	s.ssp("@-b", "@-web", `version: newest`)
	s.says("SSC @-web", "Patch", "PatchFailed", "patch @-b", "spec.version")
	s.cli(0, "why @-web").shows("patch @-b")
	s.has("SSC @-web", "status.currentVersion", "1.1.0")

	s.ssp("@-b", "@-web", `version: 9.9.9`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "the version is that of the patch @-b")
	s.ssp("@-b", "@-web", `version: 2.0.0`)
	s.gets("SSC @-web", "status.currentVersion", "2.0.0")
	s.says("SSC @-web", "Patch", "Patched", "@-b sets the version 2.0.0")
	// An edit of the patch is a request, and waits for nobody.
	s.patch("SSP @-b", `spec: {version: null}`)
	s.gets("SSC @-web", "status.currentVersion", "1.1.0")
}

func TestAVersionDoesNotChangeBecauseItsPatchIsMissing(t *testing.T) {
	s := together(t, app, app.With("2.0.0", nil))
	s.ssp("@-prod", "@-db", `version: 2.0.0`)
	s.running("@-db", ``)

	s.delete("SSP @-prod")
	s.waitsForApproval("@-db", "the patch @-prod, which last set its version")
	// A patch that it overruled is no stand-in.
	s.ssp("@-base", "@-db", `version: 1.0.0`)
	s.says("SSC @-db", "Patch", "Patched", "@-base sets")
	s.settled("@-db")
	s.ssp("@-prod", "@-db", `version: 2.0.0`)
	s.ready("@-db")
	s.historyIs("@-db", "1:deployed")
	s.delete("SSP @-base")

	// Nor does a revision by hand make it forget.
	s.cli(0, "suspend @-db")
	s.helm("upgrade @-db " + s.packed(app.With("2.0.0", nil)))
	s.delete("SSP @-prod")
	s.says("SSC @-db", "Patch", "Patched", "No patch applies")
	s.annotate("@-db", api.AnnotationSuspend, "null")
	s.waitsForApproval("@-db", "the patch @-prod")
	s.ssp("@-prod", "@-db", `version: 2.0.0`)
	s.ready("@-db")

	s.delete("SSP @-prod")
	s.approve("@-db", s.waitsForApproval("@-db", "app 1.0.0"))
	s.gets("SSC @-db", "status.currentVersion", "1.0.0")

	// Once the service config says the same, the patch may go.
	s.ssp("@-prod", "@-db", `version: 2.0.0`)
	s.gets("SSC @-db", "status.currentVersion", "2.0.0")
	s.running("@-db", `version: 2.0.0`)
	s.delete("SSP @-prod")
	s.ready("@-db")
	s.running("@-db", `version: 1.0.0`)
	s.has("SSC @-db", "status.currentVersion", "1.0.0")
}

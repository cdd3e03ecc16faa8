package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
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

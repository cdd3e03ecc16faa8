package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseOpenVoxOperatorLater(t *testing.T) {
	newPlane(t)
	s := withNamespace(alone(t, cluster.Layout{Serve: []string{"watcher", "config-renderer"}}))
	s.apply(vox("CertificateAuthority ca", "") + vox("Config @-early", "authorityRef: ca"))
	s.rendered("@-early")
	unchanged := s.keeps("ConfigMap @-early-config", "Secret ca-autosign-policy")

	s.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: servers.openvox.voxpupuli.org}, spec: {
  group: openvox.voxpupuli.org, scope: Namespaced, names: {plural: servers, kind: Server},
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	s.apply(vox("Config @-theirs", "") + vox("Config @-ours", ""))
	s.patch("Config @-early", "spec: {logging: {level: WARN}}")
	s.lookedAt("@-theirs")
	s.lookedAt("@-early")
	s.lacks("ConfigMap @-theirs-config")
	s.has("Config @-theirs", "status", "")
	s.has("Config @-early", "status.observedGeneration", "1")

	const handOver = `metadata: {annotations: {wheelhouse.dev/render: "true"}}`
	s.patch("Config @-ours", handOver)
	s.rendered("@-ours")
	s.cli(1, "doctor").shows("warning openvox the OpenVox operator's CRD servers.openvox.voxpupuli.org exists", "itself annotated wheelhouse.dev/render", "leaves alone @/@-early, @/@-theirs.")
	s.cli(0, "backup").shows("name: @-ours", "are left out").hides("name: @-theirs")

	// The policy Secret has one writer, which is now the other operator.
	s.patch("Config @-ours", "spec: {authorityRef: ca}")
	s.says("Config @-ours", "ConfigReady", "WriteFailed", `Config "@-early", which wheelhouse does not render`)
	s.patch("Config @-early", handOver)
	s.rendered("@-ours")

	s.delete("CRD servers.openvox.voxpupuli.org")
	s.rendered("@-theirs")
	s.cli(1, "doctor").shows("ok openvox wheelhouse renders every Config")
	unchanged()
}

func TestCaseOpenVoxNames(t *testing.T) {
	s := beginVox(t)
	config := fmt.Sprintf("{apiVersion: %s, kind: Config, metadata: {name: '@', namespace: '@'}, spec: {image: {}}}\n", voxAPI)
	s.apply(config + vox("CertificateAuthority a", "") + vox("SigningPolicy b", "certificateAuthorityRef: a") +
		vox("NodeClassifier c", "url: 'https://enc', request: {}, response: {}") + vox("ReportProcessor d", "configRef: other, url: 'https://r'") + vox("Database e", ""))
	s.rendered("@")
	s.has("Config @", "spec.image", `{"repository":"ghcr.io/slauger/openvox-server","tag":"latest"}`)
	s.cli(0, "render openvox -f -", config).shows("image: ghcr.io/slauger/openvox-server:latest")
	s.cli(0, "lint -f -", config)

	const group = ".openvox.voxpupuli.org/"
	s.must(s.holds(s.kubectl("get -n @ cfg,ca,sp,nc,rp,db -o name"), "config"+group+"@", "certificateauthority"+group+"a",
		"signingpolicy"+group+"b", "nodeclassifier"+group+"c", "reportprocessor"+group+"d", "database"+group+"e"))
}

func TestCaseOpenVoxSharedCA(t *testing.T) {
	s := beginVox(t)
	const policy = "Secret ca-autosign-policy"
	ownersAre := func(controller string, others ...string) {
		t.Helper()
		s.eventually(func() error {
			secret := s.get(policy)
			controls := map[string]bool{}
			for _, owner := range secret.GetOwnerReferences() {
				controls[owner.Name] = *owner.Controller
			}
			want := map[string]bool{s.fill(controller): true}
			for _, name := range others {
				want[s.fill(name)] = false
			}
			if label := secret.GetLabels()["openvox.voxpupuli.org/config"]; asJSON(controls) != asJSON(want) || label != s.fill(controller) {
				return fmt.Errorf("the owners are %v and the label is %s, want %v", controls, label, want)
			}
			return nil
		})
	}
	s.apply(vox("CertificateAuthority ca", "") + vox("CertificateAuthority other", "") + vox("Config @-a", "authorityRef: ca"))
	s.rendered("@-a")
	unchanged := s.keeps(policy)
	for _, name := range []string{"@-b", "@-c", "@-d"} {
		s.apply(vox("Config "+name, "authorityRef: ca"))
		s.rendered(name)
		s.has("Config "+name, "status.phase", "Running")
	}
	ownersAre("@-a", "@-b", "@-c", "@-d")

	s.lookedAt("@-a")
	since := time.Now()
	s.lookedAt("@-b")
	s.lookedAt("@-a")
	if writes := s.writes(since); len(writes) > 0 {
		s.Errorf("the Configs take turns: %v", writes)
	}

	// A policy takes effect although the controller cannot render.
	s.patch("Config @-a", "spec: {databaseRef: missing}")
	s.says("Config @-a", "ConfigReady", "ReferenceNotFound")
	s.apply(vox("SigningPolicy everyone", "certificateAuthorityRef: ca, any: true"))
	s.fileGets(policy, "autosign-policy.yaml", "everyone")

	s.patch("Config @-d", "spec: {authorityRef: other}")
	ownersAre("@-a", "@-b", "@-c")
	s.delete("Config @-c")
	s.delete("Config @-a")
	ownersAre("@-b")
	s.patch("Config @-d", "spec: {authorityRef: ca}")
	ownersAre("@-b", "@-d")
	s.goes("Secret other-autosign-policy")
	s.patch("Config @-b", "spec: {puppet: {autosignCommand: /bin/sign}}")
	ownersAre("@-d")
	unchanged()

	s.delete("Config @-d")
	s.goes(policy)
}

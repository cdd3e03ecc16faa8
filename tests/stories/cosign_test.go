package stories

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// signedFolder holds what the real cosign has written. `make signed-charts` writes it again.
const signedFolder = "testdata/signed/"

// releases is the identity that has signed. In a story, its @ would stand for the id.
const releases = `[{issuer: "https://login.example.com", subject: 'releases\x40example\.com'}]`

func verifyByCosign(identities string) string {
	return `plainHTTP: true` + "\n" + `verify: {provider: cosign, secretRef: {name: keys, namespace: "@"}, identities: ` + identities + "}\n"
}

func (s *story) signedCharts() (saved *chartserver.SavedRegistry) {
	s.must(json.Unmarshal(s.read(signedFolder+"registry.json"), &saved))
	return saved
}

// serveRegistry turns the story's server into a registry with some content.
func (s *story) serveRegistry(saved *chartserver.SavedRegistry, hasReferrersAPI bool) (url string, handler http.Handler) {
	handler = registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(hasReferrersAPI))
	s.must(saved.Restore(handler))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler.ServeHTTP(w, r) })
	return strings.Replace(s.repo.URL, "http:", "oci:", 1) + "/team/charts", handler
}

// verdicts applies a service config for each version. It must be signed by what follows "by ", or else be refused for that cause.
func (s *story) verdicts(byVersion map[string]string) {
	s.Helper()
	name := func(version string) string { return "@-v" + strings.ReplaceAll(version, ".", "-") }
	for version := range byVersion {
		s.ssc(name(version), "version: "+version)
	}
	for version, verdict := range byVersion {
		if signer, admitted := strings.CutPrefix(verdict, "by "); admitted {
			s.ready(name(version))
			s.must(s.holds(s.field("SSC "+name(version), "status.signedBy"), signer))
			s.has("ConfigMap "+name(version), "data.version", version)
		} else {
			s.refused(name(version), verdict)
		}
	}
}

func signatureTag(digest string) string { return strings.Replace(digest, ":", "-", 1) }

func TestChartsThatCosignHasSignedWithAKey(t *testing.T) {
	t.Parallel()
	for name, keep := range map[string]struct{ api, tags bool }{"referrers": {true, false}, "tags": {false, true}} {
		t.Run(name, func(t *testing.T) {
			s := together(t)
			saved := s.signedCharts()
			saved.Tags["3.0.0"] = saved.Tags[chartserver.SignedByKey]
			if !keep.tags {
				maps.DeleteFunc(saved.Tags, func(tag, _ string) bool { return strings.HasPrefix(tag, "sha256-") && !strings.HasSuffix(tag, ".sig") })
			}
			url, handler := s.serveRegistry(saved, keep.api)
			// Each of these is another chart, with the signature of a good one copied to its tag.
			for version, from := range map[string]string{"4.0.0": signatureTag(saved.Tags[chartserver.SignedByKeyOld]) + ".sig", "5.0.0": signatureTag(saved.Tags[chartserver.SignedByKey])} {
				s.helm("push --plain-http " + s.packed(marked(version, "tampered")) + " " + url)
				mediaType, suffix := ociIndex, ""
				if strings.HasSuffix(from, ".sig") {
					mediaType, suffix = ociManifest, ".sig"
				}
				s.tag(handler, signatureTag(s.tagged(handler, version).Digest)+suffix, entryOf(mediaType, []byte(saved.Manifests[s.signedCharts().Tags[from]])))
			}

			s.trust(map[string][]byte{"cosign.pub": s.read(signedFolder + "cosign.pub")})
			s.repoConfig("@", verifyByCosign("[]")+"url: "+url)
			s.verdicts(map[string]string{
				chartserver.SignedByKeyOld: "by the key cosign.pub", chartserver.SignedByKey: "by the key cosign.pub", chartserver.SignedAsImageIndex: "by the key cosign.pub",
				chartserver.SignedByStranger: "a key that is not in the Secret", chartserver.SignedKeyless: "spec.verify has no identities",
				chartserver.OnlyAttested: "have it signed", chartserver.Unsigned: "it is not signed",
				"3.0.0": "what was signed is the chart app " + chartserver.SignedByKey, "4.0.0": "made for another manifest", "5.0.0": "made for another manifest",
			})
			s.lacks("ConfigMap @-v4-0-0-mark")

			s.trust(map[string][]byte{"stranger.pub": s.read(signedFolder + "stranger.pub")})
			s.verdicts(map[string]string{
				chartserver.SignedByKeyOld: "a key that is not in the Secret", chartserver.SignedByKey: "a key that is not in the Secret", chartserver.SignedByStranger: "by the key stranger.pub",
			})
			s.historyIs("@-v1-1-0", "1:deployed")
		})
	}
}

func TestKeylessSignaturesUnderALocalRoot(t *testing.T) {
	s := together(t)
	url, _ := s.serveRegistry(s.signedCharts(), false)
	s.trust(map[string][]byte{"cosign.pub": s.read(signedFolder + "cosign.pub")})
	s.repoConfig("@", verifyByCosign(releases)+"url: "+url)
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "it has no key trusted_root.json")

	s.trust(map[string][]byte{"trusted_root.json": s.read(signedFolder + "trusted_root.json")})
	s.verdicts(map[string]string{
		chartserver.SignedKeylessOld: "by example.com (issuer https://login.example.com)", chartserver.SignedKeyless: "by example.com (issuer https://login.example.com)",
		chartserver.SignedByLookalike: "example.com.example.net (issuer https://login.example.com), which matches none", chartserver.SignedByKey: "a key that is not in the Secret",
	})
	s.repoConfig("@", verifyByCosign(strings.Replace(releases, "login.example.com", "login.example", 1))+"url: "+url)
	s.verdicts(map[string]string{chartserver.SignedKeylessOld: "matches none", chartserver.SignedKeyless: "matches none"})
}

// It runs on a control plane of its own, since an import reads every HelmRelease.
func TestAnImportKeepsFluxsVerification(t *testing.T) {
	newPlane(t)
	s := alone(t, cluster.Layout{})
	url, _ := s.serveRegistry(s.signedCharts(), false)
	s.apply(fluxCRD("helm", "v2", "HelmRelease", "helmreleases"))
	s.apply(fluxCRD("source", "v1", "OCIRepository", "ocirepositories"))
	s.trust(map[string][]byte{"cosign.pub": s.read(signedFolder + "cosign.pub"), "trusted_root.json": s.read(signedFolder + "trusted_root.json")})
	for name, source := range map[string]struct{ version, verify string }{
		"@-key":     {chartserver.SignedByKey, "{provider: cosign, secretRef: {name: keys}}"},
		"@-keyless": {chartserver.SignedKeyless, "{provider: cosign, trustedRootSecretRef: {name: keys}, matchOIDCIdentity: " + releases + "}"},
	} {
		s.helm(fmt.Sprintf("install %s --plain-http %s/app --version %s", name, url, source.version))
		s.eventually(func() error {
			return plane.Apply(s.Context(), s.fill(fmt.Sprintf(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: %[1]q, namespace: "@"}, spec: {url: "%s/app", insecure: true, ref: {tag: %s}, verify: %s}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %[1]q, namespace: "@"}, spec: {chartRef: {kind: OCIRepository, name: %[1]q}}}`, name, url, source.version, source.verify)))
		})
	}
	imported := s.cli(0, "import flux").hides("no counterpart").shows("must now match the whole text")
	_, err := plane.Kubectl(s.Context(), imported.out, "apply", "--server-side", "-f", "-")
	s.must(err)
	for name, signer := range map[string]string{"@-key": "the key cosign.pub", "@-keyless": "issuer https://login.example.com"} {
		s.must(s.holds(s.ready(name).Status.SignedBy, signer))
		s.historyIs(name, "1:deployed")
	}
}

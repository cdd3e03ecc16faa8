package stories

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	ociManifest = "application/vnd.oci.image.manifest.v1+json"
	ociIndex    = "application/vnd.oci.image.index.v1+json"
)

// ociEntry is a manifest, as an image index lists it.
type ociEntry struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
	content   []byte
}

func entryOf(mediaType string, content []byte) ociEntry {
	return ociEntry{mediaType, fmt.Sprintf("sha256:%x", sha256.Sum256(content)), len(content), content}
}

func (s *story) indexOf(entries ...ociEntry) ociEntry {
	content, err := json.Marshal(map[string]any{"schemaVersion": 2, "mediaType": ociIndex, "manifests": entries})
	s.must(err)
	return entryOf(ociIndex, content)
}

// tagged reads a manifest of the chart "app".
func (s *story) tagged(registry http.Handler, tag string) ociEntry {
	s.Helper()
	answer := httptest.NewRecorder()
	registry.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v2/team/charts/app/manifests/"+tag, nil))
	if answer.Code != http.StatusOK {
		s.Fatalf("the tag %s: %s", tag, answer.Body)
	}
	return entryOf(ociManifest, answer.Body.Bytes())
}

// tag stores a manifest beside those of the chart "app".
func (s *story) tag(registry http.Handler, tag string, entry ociEntry) ociEntry {
	s.Helper()
	answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, "/v2/team/charts/app/manifests/"+tag, bytes.NewReader(entry.content))
	request.Header.Set("Content-Type", entry.MediaType)
	if registry.ServeHTTP(answer, request); answer.Code != http.StatusCreated {
		s.Fatalf("the tag %s: %s", tag, answer.Body)
	}
	return entry
}

// marked is a chart that no other story has put in the cache, and whose ConfigMap tells it from the others.
func marked(version, mark string) chartserver.Chart {
	return app.With(version, files{"README.md": "@", "templates/mark.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-mark"}, data: {mark: ` + mark + `}}`})
}

func TestCaseImageIndex(t *testing.T) {
	s := together(t)
	url, registry := s.registry(marked("1.0.0", "one"), marked("2.0.0", "two"))
	one, two := s.tagged(registry, "1.0.0"), s.tagged(registry, "2.0.0")
	image := s.tag(registry, "image", entryOf(ociManifest, []byte(`{"schemaVersion": 2, "config": {"mediaType": "application/vnd.oci.image.config.v1+json"}, "layers": []}`)))
	s.tag(registry, "1.0.0", s.indexOf(image, one))
	s.tag(registry, "2.0.0", s.indexOf(one, s.tag(registry, "inner", s.indexOf(two))))
	s.tag(registry, "3.0.0", s.indexOf(image))
	s.tag(registry, "4.0.0", s.indexOf(one, two))
	s.helm4("pull --plain-http --version 1.0.0 --destination " + t.TempDir() + " " + url + "/app")

	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.running("@-web", ``)
	s.has("ConfigMap @-web-mark", "data.mark", "one")
	s.running("@-web", `version: 2.0.0`)
	s.has("ConfigMap @-web-mark", "data.mark", "two")
	for version, refusal := range map[string]string{"3.0.0": "not a Helm chart", "4.0.0": "holds 2 charts"} {
		s.ssc("@-other", "version: "+version)
		s.says("SSC @-other", "Install", "ErrorInstallService", refusal)
	}
}

func TestCaseIdentityToken(t *testing.T) {
	s := together(t)
	url, registry := s.registry(marked("1.0.0", "one"))
	var leaked, redirecting atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.FormValue("refresh_token") != "" {
			leaked.Store(true)
		}
		registry.ServeHTTP(w, r)
	}))
	defer elsewhere.Close()
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		switch login := r.URL.Path == "/token"; {
		case login && redirecting.Load():
			http.Redirect(w, r, elsewhere.URL+"/token", http.StatusTemporaryRedirect)
		case login && r.PostFormValue("grant_type") == "refresh_token" && r.PostFormValue("refresh_token") == "planted-identity":
			fmt.Fprint(w, `{"access_token": "planted-access"}`)
		case login:
			w.WriteHeader(http.StatusBadRequest)
		case r.Header.Get("Authorization") != "Bearer planted-access":
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+s.repo.URL+`/token",service="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			registry.ServeHTTP(w, r)
		}
	})
	s.namespace("@")
	logIn := func(name, entry string) {
		config := fmt.Sprintf(`{"auths": {%q: {%s}}}`, s.repo.Listener.Addr(), entry)
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: "%s", namespace: "@"}, stringData: {.dockerconfigjson: %q}}`, name, config))
		s.repoConfig(name, `{plainHTTP: true, secretRef: {name: "`+name+`", namespace: "@"}, url: "`+url+`"}`)
	}
	logIn("@", `"auth": "MDAwMDo=", "identitytoken": "planted-identity"`)
	s.running("@-web", ``)
	logIn("@-access", `"registrytoken": "planted-access"`)
	s.running("@-second", `reponame: "@-access"`)

	logIn("@-expired", `"identitytoken": "planted-earlier"`)
	s.says("Repo @-expired", "Sync", "ErrorCheckHelmRepo", "400", "identitytoken")
	redirecting.Store(true)
	logIn("@-redirected", `"identitytoken": "planted-identity"`)
	s.says("Repo @-redirected", "Sync", "ErrorCheckHelmRepo", "another host")
	if leaked.Load() || regexp.MustCompile(`planted-(identity|access|earlier)`).MatchString(s.wheelhouse.Logs()) {
		t.Errorf("a token is in the log, or has reached another host (%t)", leaked.Load())
	}
}

func TestCaseAccept(t *testing.T) {
	s := together(t, marked("1.0.0", "one"))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".tgz") && !strings.Contains(r.Header.Get("Accept"), "application/octet-stream") {
			fmt.Fprint(w, `{"name": "a description of the file"}`)
			return
		}
		next.ServeHTTP(w, r)
	})
	s.running("@-web", ``)
}

func TestCaseStaleDigest(t *testing.T) {
	s := together(t)
	s.publish(marked("1.0.0", "listed"))
	s.repo.Intercept(chartserver.ServeIndex(s.repo.Index()))
	s.publish(marked("1.0.0", "served"))
	s.repoConfig("@", "url: "+s.repo.URL)
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "ErrorInstallService", "digest", "spec.skipDigestCheck")

	s.repoConfig("@", "skipDigestCheck: true\nurl: "+s.repo.URL)
	s.ready("@-web")
	s.has("ConfigMap @-web-mark", "data.mark", "served")

	// What came unchecked is not in the cache for a repository that checks.
	s.repoConfig("@-strict", "url: "+s.repo.URL)
	s.ssc("@-strict", `reponame: "@-strict"`)
	s.says("SSC @-strict", "Install", "ErrorInstallService", "spec.skipDigestCheck")

	s.quietly("@-web", func() {
		s.repo.Intercept(nil)
		s.repoConfig("@", "url: "+s.repo.URL)
		s.says("Repo @", "Ready", "Ready")
	})
}

// pin applies a service config whose chart and version may hold an at sign.
func (s *story) pin(name, chart, version string) {
	s.Helper()
	fields := strings.ReplaceAll(fmt.Sprintf("chart: %q, version: %q", chart, version), "@", `\u0040`)
	s.apply(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "` + name + `"}, spec: {namespace: "@", reponame: "@", ` + fields + `}}`)
}

func TestCasePinnedDigest(t *testing.T) {
	s := together(t)
	url, registry := s.registry(marked("1.0.0", "pinned"))
	pinned := s.tagged(registry, "1.0.0").Digest
	s.helm("push --plain-http " + s.packed(marked("1.0.0", "moved")) + " " + url)
	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.running("@-tag", ``)
	s.has("ConfigMap @-tag-mark", "data.mark", "moved")

	notations := [][2]string{{"app", "1.0.0@" + pinned}, {"app", pinned}, {"app@" + pinned, ""}, {"app@" + pinned, "1.0.0"}, {"app:1.0.0@" + pinned, ""}}
	for _, notation := range notations {
		s.pin("@-web", notation[0], notation[1])
		s.ready("@-web")
		s.has("ConfigMap @-web-mark", "data.mark", "pinned")
		s.has("SSC @-web", "status.currentVersion", "1.0.0")
		s.historyIs("@-web", "1:deployed")
	}

	s.pin("@-web", "app", "2.0.0@"+pinned)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "is version 1.0.0, not 2.0.0")
	s.pin("@-web", "app", "1.0.0@sha256:"+strings.Repeat("0", 64))
	s.says("SSC @-web", "Install", "ErrorUpdateService", "with the digest sha256:000")
	s.pin("@-web", "app", "1.0.0@sha256:abc")
	s.says("SSC @-web", "Install", "ErrConvertParams", "64 hex digits")
	s.historyIs("@-web", "1:deployed")

	s.pin("@-web", "app", "1.0.0@"+s.tagged(registry, "1.0.0").Digest)
	s.gets("ConfigMap @-web-mark", "data.mark", "moved")
}

// It runs on a control plane of its own, since an import reads every HelmRelease.
func TestAnImportKeepsFluxsPin(t *testing.T) {
	newPlane(t)
	s := alone(t, cluster.Layout{})
	url, registry := s.registry(app)
	pinned := s.tagged(registry, "1.0.0").Digest
	s.helm("push --plain-http " + s.packed(marked("1.0.0", "moved")) + " " + url)
	s.apply(fluxCRD("helm", "v2", "HelmRelease", "helmreleases"))
	s.apply(fluxCRD("source", "v1", "OCIRepository", "ocirepositories"))
	s.helm("install @-web --create-namespace " + s.packed(app.With("1.0.0+"+pinned[7:19], nil)))
	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: "@", namespace: "@"}, spec: {url: "`+url+`/app", insecure: true, ref: {semver: 1.x, digest: "`+pinned+`"}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: "@-web", namespace: "@"}, spec: {chartRef: {kind: OCIRepository, name: "@"}}}`))
	})
	imported := s.cli(0, "import flux").hides("Flux followed")
	if !strings.Contains(imported.out, "version: 1.0.0@"+pinned) {
		t.Fatalf("the pin is not in:\n%s", imported.out)
	}
	_, err := plane.Kubectl(s.Context(), imported.out, "apply", "--server-side", "-f", "-")
	s.must(err)
	s.ready("@-web")
	s.historyIs("@-web", "1:deployed")
}

func TestOddRegistriesThatHelmPullReads(t *testing.T) {
	s := together(t)
	url, registry := s.registry(marked("1.0.0+build", "one"), marked("1.2.0", "short"))
	s.tag(registry, "7.1", s.tagged(registry, "1.2.0"))
	index := "entries:\n  app:\n  - {name: app, version: 1.0.0+build, urls: ['" + url + "/app:1.0.0+build']}\n  - {name: app, version: 1.2.0, urls: ['" + url + "/app']}\n"
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		switch {
		case r.URL.Path == "/index.yaml":
			fmt.Fprint(w, index)
		case r.Method == http.MethodHead:
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			registry.ServeHTTP(w, r)
		}
	})
	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.repoConfig("@-index", "plainHTTP: true\nurl: "+s.repo.URL)
	for _, tt := range []struct{ name, spec, mark string }{
		{"@-no-head", `version: 1.0.0+build`, "one"},
		{"@-short-tag", `version: "7.1"`, "short"},
		{"@-plus-in-index", `{reponame: "@-index", version: 1.0.0+build}`, "one"},
		{"@-no-tag-in-index", `{reponame: "@-index", version: 1.2.0}`, "short"},
	} {
		s.running(tt.name, tt.spec)
		s.has("ConfigMap "+tt.name+"-mark", "data.mark", tt.mark)
	}
}

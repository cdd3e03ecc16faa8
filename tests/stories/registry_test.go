package stories

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// registry turns the story's server into an OCI registry, to which the Helm CLI pushes charts.
func (s *story) registry(charts ...chartserver.Chart) (url string, handler http.Handler) {
	handler = registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler.ServeHTTP(w, r) })
	url = strings.Replace(s.repo.URL, "http:", "oci:", 1) + "/team/charts"
	for _, chart := range charts {
		s.helm("push --plain-http " + s.packed(chart) + " " + url)
	}
	return url, handler
}

func TestCaseOCIRange(t *testing.T) {
	s := together(t)
	url, handler := s.registry(app.With("1.2.0", nil), app.With("1.10.0", nil), app.With("1.11.0-rc.1", nil), app.With("2.0.0", nil))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/tags/list"):
			handler.ServeHTTP(w, r)
		case r.URL.Query().Get("last") == "":
			w.Header().Set("Link", "<"+r.URL.Path+`?last=latest>; rel="next"`)
			fmt.Fprint(w, `{"tags": ["1.2.0", "2.0.0", "20240101", "latest"]}`)
		default:
			fmt.Fprint(w, `{"tags": ["1.10.0", "1.11.0-rc.1"]}`)
		}
	})
	s.repoConfig("@", "plainHTTP: true\nurl: "+url+"/")
	s.running("@-web", `version: 1.x`)
	s.has("SSC @-web", "status.currentVersion", "1.10.0")
	s.quietly("@-web")
	s.running("@-newest", `version: ""`)
	s.has("SSC @-newest", "status.currentVersion", "2.0.0")
	if got := s.repo.Requests("index.yaml"); got != 0 {
		t.Errorf("the registry was asked for index.yaml %d times", got)
	}
}

func TestCaseNoDigestSuffix(t *testing.T) {
	s := together(t)
	url, _ := s.registry(app.With("1.2.3", files{"templates/pod.yaml": `
apiVersion: v1
kind: Pod
metadata: {name: pod, labels: {version: "{{ .Chart.Version }}"}}
spec: {serviceAccountName: {{ .Release.Name }}, containers: [{name: app, image: "example.test/app:{{ .Chart.Version }}"}]}
`}))
	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.running("@-web", `version: 1.2.3`)
	s.has("Pod pod", "metadata.labels.version", "1.2.3")
	s.has("Pod pod", "spec.containers.0.image", "example.test/app:1.2.3")
	s.has("SSC @-web", "status.currentVersion", "1.2.3")
}

func TestARegistryWithADockerLoginAndAMovingRange(t *testing.T) {
	s := together(t)
	url, handler := s.registry(app, app.With("1.0.1+build.5", nil))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { requireLogin(w, r, handler) })
	s.repoConfig("@", "url: "+url)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "plainHTTP")
	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "401")

	s.namespace("@")
	config := fmt.Sprintf(`{"auths": {"other.example.test": {"auth": "YTpi"}, %q: {"auth": %q}}}`,
		s.repo.URL, base64.StdEncoding.EncodeToString([]byte("robot$a+b:planted-password")))
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: pull, namespace: "@"}, stringData: {.dockerconfigjson: %q}}`, config))
	s.repoConfig("@", "{plainHTTP: true, interval: 5s, secretRef: {name: pull, namespace: \"@\"}, url: \""+url+"\"}")
	s.running("@-web", `version: 1.x`)
	s.has("SSC @-web", "status.currentVersion", "1.0.1+build.5")
	s.ssc("@-missing", `version: 5.0.0`)
	s.says("SSC @-missing", "Install", "ErrorInstallService", `version "5.0.0"`)

	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler.ServeHTTP(w, r) })
	s.helm("push --plain-http " + s.packed(app.With("1.1.0", nil)) + " " + url)
	s.gets("SSC @-web", "status.currentVersion", "1.1.0")
}

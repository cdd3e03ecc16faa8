package vendoring

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func chartYAML(name, version string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)
}

// archive packs a chart. files are pairs of a path and its content.
func archive(t *testing.T, name, version string, files ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	packed := tar.NewWriter(zipped)
	files = append(files, "Chart.yaml", chartYAML(name, version))
	for i := 0; i < len(files); i += 2 {
		must(t, packed.WriteHeader(&tar.Header{Name: name + "/" + files[i], Mode: 0o644, Size: int64(len(files[i+1]))}))
		_, err := packed.Write([]byte(files[i+1]))
		must(t, err)
	}
	must(t, packed.Close())
	must(t, zipped.Close())
	return buffer.String()
}

func digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// serve answers with content by path, over TLS and only to the user "ann". It
// gives Helm an empty configuration, and returns the host and what trusts it.
func serve(t *testing.T, content map[string]string) (string, Options) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := content[r.URL.Path]
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			http.NotFound(w, r)
		} else {
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			w.Header().Set("Docker-Content-Digest", digest(body))
			fmt.Fprint(w, body)
		}
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	config := t.TempDir()
	writeFiles(t, config,
		"ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"repositories.yaml", fmt.Sprintf("repositories: [{name: r, url: 'https://%s/repo/', username: ann, password: secret}]", host),
		"registry.json", fmt.Sprintf(`{"auths": {%q: {"auth": "YW5uOnNlY3JldA=="}}}`, host))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(config, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(config, "registry.json"))
	t.Setenv("DOCKER_CONFIG", config)
	return host, Options{CAFile: filepath.Join(config, "ca.pem")}
}

// publish adds a chart to content as oci://HOST/charts/NAME.
func publish(content map[string]string, name, version, chart string) {
	config := fmt.Sprintf(`{"name": %q, "version": %q}`, name, version)
	describe := func(mediaType, blob string) string {
		content["/v2/charts/"+name+"/blobs/"+digest(blob)] = blob
		return fmt.Sprintf(`{"mediaType": "application/vnd.cncf.helm.%s", "digest": %q, "size": %d}`, mediaType, digest(blob), len(blob))
	}
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": %s, "layers": [%s]}`,
		describe("config.v1+json", config), describe("chart.content.v1.tar+gzip", chart))
	content["/v2/charts/"+name+"/manifests/"+version] = manifest
	content["/v2/charts/"+name+"/manifests/"+digest(manifest)] = manifest
}

// writeFiles takes pairs of a path and its content.
func writeFiles(t *testing.T, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
}

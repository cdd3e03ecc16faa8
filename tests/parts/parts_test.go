package parts

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

func TestInstallFromTheMakersReleases(t *testing.T) {
	const helm3 = "#!/bin/sh\necho v3.19.0\n"
	archive := chartserver.Chart{Name: "linux-amd64", Files: chartserver.Files{"helm": helm3}}.Archive()
	served := map[string]string{
		"/plain": "program", "/plain.sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("program"))), "/tampered": "other",
		"/helm.tar.gz": string(archive), "/SHA256SUMS": fmt.Sprintf("%064d  other.tar.gz\n%x  helm.tar.gz\n", 0, sha256.Sum256(archive)),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, served[r.URL.Path]) }))
	defer server.Close()

	for want, change := range map[string]func(map[string]release){
		"": func(map[string]release) {},
		"does not match its checksum": func(r map[string]release) {
			r["etcd"] = release{url: server.URL + "/tampered", checksums: r["etcd"].checksums}
		},
		"kind cluster": func(r map[string]release) { delete(r, "kube-controller-manager") },
	} {
		t.Setenv("PATH", t.TempDir())
		releases, tools := map[string]release{}, t.TempDir()
		for _, name := range Needed {
			releases[name] = release{url: server.URL + "/plain", checksums: server.URL + "/plain.sha256"}
		}
		releases["helm"] = release{server.URL + "/helm.tar.gz", server.URL + "/SHA256SUMS", "linux-amd64/helm"}
		change(releases)

		err := install(t.Context(), tools, releases, io.Discard)
		helm, _ := os.ReadFile(filepath.Join(tools, "bin", "helm"))
		if want == "" && (err != nil || len(missing()) > 0 || string(helm) != helm3) {
			t.Errorf("error %v, missing %v, helm %q", err, missing(), helm)
		}
		if want != "" && (err == nil || !strings.Contains(err.Error(), want) || len(missing()) != len(Needed)) {
			t.Errorf("got %v with %v missing, want %q and nothing installed", err, missing(), want)
		}
	}
}

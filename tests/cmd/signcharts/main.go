// Command signcharts has the real cosign sign a small chart in each of its ways, and saves the registry for the stories.
//
// It needs helm and cosign 3 on PATH. All that they talk to runs in this process, on
// loopback. A proxy catches any request for another host, and that fails the run.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

var chart = chartserver.Chart{Name: "app", Files: chartserver.Files{
	"templates/config.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {version: "{{ .Chart.Version }}"}}`,
}}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: signcharts FOLDER")
	}
	out, work := must(filepath.Abs(os.Args[1])), must(os.MkdirTemp("", "signcharts"))
	defer os.RemoveAll(work)
	check(os.Chdir(work))

	stored, local := registry.New(registry.Logger(log.New(io.Discard, "", 0))), newSigstore()
	charts, services := httptest.NewServer(stored), httptest.NewServer(local)
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { log.Fatalf("a program asked for %s", r.Host) }))
	run := func(line string) {
		args := strings.Fields(line)
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = []string{
			"HOME=" + work, "COSIGN_PASSWORD=", "HTTPS_PROXY=" + outside.URL, "HTTP_PROXY=" + outside.URL,
			// For the old format, cosign would otherwise look these up in the public root.
			"SIGSTORE_ROOT_FILE=ca.pem", "SIGSTORE_REKOR_PUBLIC_KEY=rekor.pub", "SIGSTORE_CT_LOG_PUBLIC_KEY_FILE=ct.pub",
		}
		if said, err := cmd.CombinedOutput(); err != nil {
			log.Panicf("%.300s: %v\n%s", line, err, said)
		}
	}
	for name, content := range local.files() {
		check(os.WriteFile(name, content, 0o600))
	}
	check(os.WriteFile("report.json", []byte(`{"findings": 0}`), 0o600))
	run("cosign generate-key-pair")
	run("cosign generate-key-pair --output-key-prefix stranger")
	service := func(flag, path string) string {
		return fmt.Sprintf(" --%s url=%s%s,api-version=1,start-time=2020-01-01T00:00:00Z,operator=example.com", flag, services.URL, path)
	}
	run("cosign signing-config create --out offline.json")
	run("cosign signing-config create --out local.json --rekor-config ANY --tsa-config ANY" + service("fulcio", "") + service("rekor", "") + service("tsa", "/api/v1/timestamp"))

	const (
		old     = "sign --new-bundle-format=false --use-signing-config=false "
		offline = " --signing-config offline.json"
		keyless = "sign --signing-config local.json --identity-token "
	)
	oldKeyless := fmt.Sprintf("%s--fulcio-url %s --rekor-url %[2]s --timestamp-server-url %[2]s/api/v1/timestamp --identity-token ", old, services.URL)
	repository := strings.TrimPrefix(charts.URL, "http://") + "/team/charts"
	for version, signing := range map[string]string{
		chartserver.SignedByKeyOld:     old + "--key cosign.key --tlog-upload=false",
		chartserver.SignedByKey:        "sign --key cosign.key" + offline,
		chartserver.SignedKeylessOld:   oldKeyless + token("releases@example.com"),
		chartserver.SignedKeyless:      keyless + token("releases@example.com"),
		chartserver.SignedByStranger:   "sign --key stranger.key" + offline,
		chartserver.SignedByLookalike:  keyless + token("releases@example.com.example.net"),
		chartserver.SignedAsImageIndex: "sign --key cosign.key" + offline,
		chartserver.OnlyAttested:       "attest --key cosign.key --predicate report.json --type https://example.com/report" + offline,
		chartserver.Unsigned:           "",
	} {
		check(os.WriteFile("chart.tgz", chart.With(version, nil).Archive(), 0o600))
		run("helm push --plain-http chart.tgz oci://" + repository)
		if version == chartserver.SignedAsImageIndex {
			check(chartserver.WrapInImageIndex(stored, version))
		}
		if signing != "" {
			run("cosign " + signing + " --yes --trusted-root trusted_root.json " + repository + "/app:" + version)
		}
	}

	check(os.MkdirAll(out, 0o755))
	check(os.WriteFile("registry.json", must(json.MarshalIndent(must(chartserver.SaveRegistry(stored)), "", " ")), 0o600))
	for _, name := range []string{"registry.json", "cosign.pub", "stranger.pub", "trusted_root.json"} {
		check(os.WriteFile(filepath.Join(out, name), must(os.ReadFile(name)), 0o644))
	}
}

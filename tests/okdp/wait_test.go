package okdp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

func TestRegistrationWaitsUntilTheProviderAnswersWithJSON(t *testing.T) {
	for _, program := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the init container's script needs %s, which is not on PATH", program)
		}
	}
	var requests atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			http.Error(w, `{"error": "starting"}`, http.StatusServiceUnavailable)
		case 2:
			fmt.Fprint(w, "<html>")
		case 3: // an empty answer
		default:
			fmt.Fprint(w, `{"issuer": "up"}`)
		}
	}))
	defer provider.Close()

	chart := serviceChart(t)
	job := objects(t, mustTemplate(t, chart, "-f", filepath.Join(chart, "ci/dcr-values.yaml")))["Job/demo-oidc-dcr"]
	container := at(job, "spec", "template", "spec", "initContainers").([]any)[0]
	script := at(container, "command").([]any)[2].(string)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "sleep() { :; }\n"+script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CURL_OPTION=-s", "OIDC_DISCOVERY_URL=" + provider.URL}
	if out, err := cmd.CombinedOutput(); err != nil || requests.Load() != 4 {
		t.Errorf("the script ended with %v after %d requests, want success after 4:\n%s", err, requests.Load(), out)
	}
}

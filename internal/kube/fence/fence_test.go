package fence

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDryRunOnlyWithholdsEveryOtherWrite(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for request, sent := range map[string]bool{
		"GET /a": true, "POST /a?dryRun=All": true, "PUT /a?dryRun=All": true,
		"POST /a": false, "PATCH /a?fieldManager=dryRun": false, "DELETE /a?dryRun=All": false,
	} {
		method, target, _ := strings.Cut(request, " ")
		req, _ := http.NewRequestWithContext(t.Context(), method, server.URL+target, nil)
		response, err := DryRunOnly(http.DefaultTransport).RoundTrip(req)
		if err == nil {
			_ = response.Body.Close()
		}
		if (err == nil) != sent {
			t.Errorf("%s gives %v", request, err)
		}
	}
}

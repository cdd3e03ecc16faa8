package sourcesyncer

import (
	"net/http"
	"strings"
	"testing"
)

// The two signatures are the examples in the documentation of GitHub and of Standard Webhooks.
func TestWhichWebhooksAreSigned(t *testing.T) {
	const (
		github, githubSecret     = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "It's a Secret to Everybody"
		standard, standardSecret = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	)
	signed := func(signature string) http.Header {
		return http.Header{"Webhook-Id": {"msg_p5jXN8AQM9LWM0D4loKWxJek"}, "Webhook-Timestamp": {"1614265330"}, "Webhook-Signature": {signature}}
	}
	for _, tt := range []struct {
		name, body, secret string
		header             http.Header
		want               bool
	}{
		{"GitHub", "Hello, World!", githubSecret, http.Header{"X-Hub-Signature-256": {github}}, true},
		{"another body", "Hello, World?", githubSecret, http.Header{"X-Hub-Signature-256": {github}}, false},
		{"GitLab's signing token, among others", `{"test": 2432232314}`, standardSecret, signed("v1,b2xk " + standard), true},
		{"that with another body", `{"test": 1}`, standardSecret, signed(standard), false},
		{"a wrong token", "", "word", http.Header{"X-Gitlab-Token": {"other"}}, false},
		{"no header", "", "word", http.Header{}, false},
		{"no secret and no header", "", "", http.Header{}, false},
	} {
		if got, err := isSigned(tt.header, strings.NewReader(tt.body), []byte(tt.secret)); got != tt.want || err != nil {
			t.Errorf("%s: got %t, %v", tt.name, got, err)
		}
	}
}

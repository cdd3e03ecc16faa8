package stories

import (
	"os"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitea"
)

func TestReceiversAPushToGiteaWakesASource(t *testing.T) {
	if os.Getenv("WHEELHOUSE_TEST_RECEIVERS") == "" {
		t.Skip("it needs Gitea; run make receivers")
	}
	s, url := withHooks(t)
	server, err := gitea.Start(s.Context(), t.TempDir())
	s.must(err)
	defer server.Kill()
	s.must(server.AddWebhook(s.Context(), url, "a-shared-word"))

	s.keys("login", map[string][]byte{"token": []byte("wrong")})
	s.source("@", server.CloneURL(), takesHooks+"\n"+`secretRef: {name: login, namespace: "@"}`)
	s.sourceSays("@", v1alpha1.ReasonAuthenticationFailed)
	s.keys("login", map[string][]byte{"token": []byte(server.Token)})
	s.sourceSays("@", "Ready")

	// The next poll is an hour away.
	head, err := server.Commit(s.Context(), "secret.yaml", s.fill(secretFile("pushed", "a: b")))
	s.must(err)
	s.reaches("@", head)
	s.has("Secret pushed", "data.a", "Yg==")
}

package gitea

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

func TestReceiversGiteaPostsAPushToLoopback(t *testing.T) {
	if os.Getenv("WHEELHOUSE_TEST_RECEIVERS") == "" {
		t.Skip("it needs Gitea; run make receivers")
	}
	pushes := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pushes <- string(body)
	}))
	defer hook.Close()
	server, err := Start(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Kill()
	if err := server.AddWebhook(t.Context(), hook.URL, "secret"); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"created", "replaced"} {
		hash, err := server.Commit(t.Context(), "folder/file.txt", content)
		if err != nil || len(hash) != 40 {
			t.Fatalf("commit %q: %v", hash, err)
		}
		for push := ""; !strings.Contains(push, `"after": "`+hash); {
			select {
			case push = <-pushes:
			case <-time.After(20 * time.Second):
				t.Fatalf("no push of %s was posted; the last was %s\n%s", hash, push, server.Tail(15))
			}
		}
	}
}

// Package checkout_test reads from a real Git server and a real registry.
package checkout_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

type (
	files  = map[string]string
	secret = map[string][]byte
)

// repo fails the test on any error of git's.
type repo struct {
	*gitserver.Repo
	server *gitserver.Server
	t      testing.TB
}

func newRepo(t testing.TB) repo {
	server, err := gitserver.Start(t.TempDir())
	must(t, err)
	t.Cleanup(server.Close)
	r, err := server.NewRepo("platform")
	must(t, err)
	return repo{r, server, t}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	out, err := r.Git(args...)
	must(r.t, err)
	return out
}

func (r repo) commit(message string, changed files) string {
	r.t.Helper()
	hash, err := r.Commit(message, changed)
	must(r.t, err)
	return hash
}

// overBoth runs a test on a new repository for each protocol.
func overBoth(t *testing.T, test func(*testing.T, repo, checkout.Remote)) {
	t.Parallel()
	t.Run("HTTP", func(t *testing.T) {
		r := newRepo(t)
		test(t, r, checkout.Remote{URL: r.URL})
	})
	t.Run("SSH", func(t *testing.T) {
		r := newRepo(t)
		test(t, r, checkout.Remote{URL: r.SSHURL, Login: r.server.SSHLogin()})
	})
}

func try(t testing.TB, remote checkout.Remote) (*checkout.Snapshot, error) {
	revision, err := remote.Resolve(t.Context())
	if err != nil {
		return nil, err
	}
	snapshot, err := remote.Fetch(t.Context(), revision)
	if err == nil {
		t.Cleanup(func() { must(t, snapshot.Close()) })
	}
	return snapshot, err
}

func fetch(t testing.TB, remote checkout.Remote) *checkout.Snapshot {
	t.Helper()
	snapshot, err := try(t, remote)
	must(t, err)
	return snapshot
}

func wantFile(t *testing.T, snapshot fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(snapshot, name); err != nil || string(got) != want {
		t.Errorf("%s = %.60q, %v; want %.60q", name, got, err, want)
	}
}

func wantError(t *testing.T, err error, reason, words string) {
	t.Helper()
	var got *checkout.Error
	if !errors.As(err, &got) || got.Reason != reason || !strings.Contains(got.Message, words) || strings.Contains(got.Message, "s3cret") {
		t.Errorf("got %#v (%v), want %s with %q and no secret", got, err, reason, words)
	}
}

func wantRefusal(t *testing.T, remote checkout.Remote, reason, words string) {
	t.Helper()
	_, err := try(t, remote)
	wantError(t, err, reason, words)
}

func TestEachKindOfRefGivesItsCommit(t *testing.T) {
	overBoth(t, func(t *testing.T, r repo, remote checkout.Remote) {
		wantRefusal(t, remote, checkout.RefNotFound, "is empty")
		hashes := files{}
		for _, name := range []string{"untagged", "v1.2.0", "v1.10.0", "v2.0.0-rc.1", "20260101"} {
			hashes[name] = r.commit(name, files{"name": name})
			if name != "untagged" {
				r.git("tag", "--annotate", "--message", name, name)
			}
		}
		r.git("tag", "light", hashes["v1.2.0"])
		r.git("push", "--tags", "origin", hashes["v1.10.0"]+":refs/heads/stable")
		hashes["head"] = r.commit("head", files{"name": "head"})
		for _, tt := range []struct {
			ref        checkout.Ref
			name, want string
		}{
			{checkout.Ref{}, "main", "head"},
			{checkout.Ref{Branch: "stable"}, "stable", "v1.10.0"},
			{checkout.Ref{Tag: "v1.2.0"}, "v1.2.0", "v1.2.0"},
			{checkout.Ref{Tag: "light"}, "light", "v1.2.0"},
			{checkout.Ref{Semver: ">=1"}, "v1.10.0", "v1.10.0"},
			{checkout.Ref{Commit: hashes["v2.0.0-rc.1"]}, "", "v2.0.0-rc.1"},
			{checkout.Ref{Commit: strings.ToUpper(hashes["untagged"])}, "", "untagged"},
		} {
			remote.Ref = tt.ref
			listings, fetches := r.server.Listings(), r.server.Fetches()
			revision, err := remote.Resolve(t.Context())
			if want := (checkout.Revision{ID: hashes[tt.want], Name: tt.name}); err != nil || revision != want {
				t.Fatalf("%+v is %+v, %v; want %+v", tt.ref, revision, err, want)
			}
			if got := r.server.Listings() - listings; got != min(len(tt.name), 1) || r.server.Fetches() != fetches {
				t.Errorf("%+v cost %d listings and %d fetches", tt.ref, got, r.server.Fetches()-fetches)
			}
			snapshot := fetch(t, remote)
			wantFile(t, snapshot, "name", tt.want)
			if c := snapshot.Commit; c.ID != revision.ID || c.Author != gitserver.Author || c.Subject != tt.want || time.Since(c.Time) > time.Hour {
				t.Errorf("%+v: the commit is %+v", tt.ref, c)
			}
		}
		for ref, words := range map[checkout.Ref]string{
			{Branch: "gone"}: `no branch "gone"`, {Tag: "stable"}: `no tag "stable"`, {Semver: "3.x"}: "in the range",
			{Semver: "newest"}: "not a range", {Commit: hashes["head"][:8]}: "40 hex digits",
		} {
			remote.Ref = ref
			wantRefusal(t, remote, checkout.RefNotFound, words)
		}
	})
}

func TestAForcePushIsFollowedAndALostCommitIsNamed(t *testing.T) {
	overBoth(t, func(t *testing.T, r repo, remote checkout.Remote) {
		first := r.commit("first", files{"a": "1"})
		lost := r.commit("lost", files{"a": "2"})
		stale, err := remote.Resolve(t.Context())
		must(t, err)
		r.git("reset", "--hard", first)
		newer := r.commit("\x1b[2J"+strings.Repeat("long ", 100)+"\n\nbody", files{"a": "3"})
		snapshot, err := remote.Fetch(t.Context(), stale)
		must(t, err)
		defer snapshot.Close()
		wantFile(t, snapshot, "a", "3")
		if c := snapshot.Commit; c.ID != newer || len(c.Subject) > 210 || strings.Contains(c.Subject, "\x1b") {
			t.Errorf("the commit is %+q, want %s with a short, clean subject", c, newer)
		}
		for _, allowed := range []string{"false", "true"} {
			r.git("-C", r.BareDir, "config", "uploadpack.allowReachableSHA1InWant", allowed)
			remote.Ref.Commit = lost
			wantRefusal(t, remote, checkout.RefNotFound, "force-pushed")
			remote.Ref.Commit = first
			wantFile(t, fetch(t, remote), "a", "1")
		}
	})
}

func TestSimilarFilesComeWholeOutOfTheirDeltas(t *testing.T) {
	overBoth(t, func(t *testing.T, r repo, remote checkout.Remote) {
		all, lines := files{}, make([]string, 9000)
		for i := range lines {
			lines[i] = fmt.Sprintf("key%d: value %d", i, i*i)
		}
		for i := range 20 {
			lines[i*37] = "edited"
			all[fmt.Sprintf("apps/%d/values.yaml", i)] = strings.Join(append(lines[i*400:len(lines):len(lines)], lines[:i*400]...), "\n")
		}
		r.commit("many", all)
		snapshot := fetch(t, remote)
		var readers sync.WaitGroup
		for name, text := range all {
			readers.Go(func() { wantFile(t, snapshot, name, text) })
		}
		readers.Wait()
	})
}

func TestLinksStayInsideAndWhatIsNotFetchedIsNamed(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	link := func(links files) {
		for name, target := range links {
			must(t, os.Symlink(target, filepath.Join(r.Dir, name)))
		}
	}
	r.commit("files", files{"base/deep/a.yaml": "a", "base/b.yaml": "b", "base.yaml": "c"})
	link(files{"deep": "base/deep", "base/deep/up": "../b.yaml", "through": "deep/../b.yaml"})
	hash := r.commit("good links", nil)
	snapshot := fetch(t, checkout.Remote{URL: r.URL})
	must(t, fstest.TestFS(snapshot, "base/deep/a.yaml", "base.yaml"))
	wantFile(t, snapshot, "deep/up", "b")
	wantFile(t, snapshot, "through", "b")

	must(t, os.WriteFile(filepath.Join(r.Dir, "../outside"), []byte("outside"), 0o600))
	link(files{"absolute": filepath.Join(r.Dir, "../outside"), "base/out": "../../outside", "parent": "..", "ping": "pong", "pong": "ping"})
	must(t, os.Mkdir(filepath.Join(r.Dir, "vendored"), 0o755))
	r.git("update-index", "--add", "--cacheinfo", "160000,"+hash+",vendored")
	r.commit("bad links", files{"big.yaml": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"})
	snapshot = fetch(t, checkout.Remote{URL: r.URL})
	wantFile(t, snapshot, "base.yaml", "c")
	for name, words := range (files{
		"absolute": "leaves", "base/out": "leaves", "parent/outside": "leaves", "ping": "loop", "../outside": "inside the checkout",
		"/base.yaml": "inside the checkout", "vendored/a.yaml": "submodule", "big.yaml": "LFS",
	}) {
		_, err := fs.ReadFile(snapshot, name)
		wantError(t, err, checkout.InvalidPath, words)
	}
	_, err := fs.ReadDir(snapshot, "vendored")
	wantError(t, err, checkout.InvalidPath, "submodule")
	if _, err := fs.Stat(snapshot, "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestLimitsCountTheCommitUnpackedAndNotItsHistory(t *testing.T) {
	overBoth(t, func(t *testing.T, r repo, remote checkout.Remote) {
		remote.Limits = checkout.Limits{Bytes: 1 << 20, Files: 20}
		r.commit("packs small", files{"zeros": strings.Repeat("0", 2<<20)})
		wantRefusal(t, remote, checkout.LimitExceeded, "limit of 1 MiB")
		pinned := r.commit("small again", files{"zeros": "0"})
		wantFile(t, fetch(t, remote), "zeros", "0")

		// Equal files are one object in a pack.
		for words, size := range map[string]int{"limit of 20 files": 1, "limit of 1 MiB": 200 << 10} {
			copies := files{}
			for i := range 21 {
				copies[fmt.Sprint(i)] = strings.Repeat("x", size)
			}
			r.commit("copies", copies)
			wantRefusal(t, remote, checkout.LimitExceeded, words)
		}
		remote.Ref.Commit = pinned
		wantRefusal(t, remote, checkout.LimitExceeded, "only with all history")
	})
}

func TestARemoteThatIsSilentDownOrMissingIsNamed(t *testing.T) {
	overBoth(t, func(t *testing.T, r repo, remote checkout.Remote) {
		r.commit("first", files{"a": "1"})
		r.server.Down()
		wantRefusal(t, remote, checkout.RemoteUnreachable, "check the")
		r.server.Up()
		fetch(t, remote)
		remote.URL += "/missing"
		wantRefusal(t, remote, checkout.RemoteUnreachable, "check the URL")

		silent, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer silent.Close()
		scheme, _, _ := strings.Cut(remote.URL, ":")
		remote.URL, remote.Limits.Timeout = scheme+"://"+silent.Addr().String()+"/a.git", 100*time.Millisecond
		if scheme == "ssh" {
			_, key, _ := strings.Cut(r.server.KnownHosts()[0], " ")
			remote.Login["known_hosts"] = fmt.Appendf(nil, "[127.0.0.1]:%d %s", silent.Addr().(*net.TCPAddr).Port, key)
		}
		wantRefusal(t, remote, checkout.LimitExceeded, "limit of 100ms")
	})
}

func TestLoginsOverHTTPS(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("first", files{"a": "1"})
	r.server.RequireToken("s3cret")
	for _, key := range []string{"token", "bearerToken", "password"} {
		fetch(t, checkout.Remote{URL: r.TLSURL + "/", Login: secret{key: []byte("s3cret\r\n"), "ca.crt": r.server.CA()}})
		wantRefusal(t, checkout.Remote{URL: r.URL, Login: secret{key: []byte("old-s3cret")}}, checkout.AuthenticationFailed, "401")
	}
	fetch(t, checkout.Remote{URL: strings.Replace(r.URL, "//", "//ci:s3cret@", 1)})
	wantRefusal(t, checkout.Remote{URL: strings.Replace(r.URL, "//", "//ci:old-s3cret@", 1)}, checkout.AuthenticationFailed, r.URL)
	wantRefusal(t, checkout.Remote{URL: r.TLSURL}, checkout.RemoteUnreachable, "ca.crt")
	wantRefusal(t, checkout.Remote{URL: r.URL, Login: secret{"tokn": []byte("s3cret")}}, checkout.AuthenticationFailed, "none of the keys")
}

func TestALoginDoesNotFollowARedirectToAnotherServer(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("first", files{"a": "1"})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if login := request.Header.Get("Authorization"); login != "" {
			t.Errorf("%s %s carried %q", request.Method, request.URL, login)
		}
		r.server.ServeHTTP(w, request)
	}))
	defer other.Close()
	home := httptest.NewServer(http.RedirectHandler(other.URL+"/platform.git/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	defer home.Close()
	for _, key := range []string{"token", "bearerToken"} {
		wantFile(t, fetch(t, checkout.Remote{URL: home.URL + "/old.git", Login: secret{key: []byte("s3cret")}}), "a", "1")
	}
	r.server.RequireToken("s3cret")
	wantRefusal(t, checkout.Remote{URL: home.URL + "/old.git", Login: secret{"token": []byte("s3cret")}}, checkout.AuthenticationFailed, "redirects to "+other.URL)
}

// Package gitserver serves repositories on loopback with the real git program, over HTTP, HTTPS and SSH.
package gitserver

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// isolated keeps the user's own settings away from git.
var isolated = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

// Server holds any number of repositories. It is safe for concurrent use.
type Server struct {
	dir, git   string
	plain, tls *httptest.Server
	ssh        *sshServer

	token             atomic.Pointer[string]
	down              atomic.Bool
	listings, fetches atomic.Int64
}

// Start serves repositories that it keeps under dir.
func Start(dir string) (*Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("a Git server needs the git program: %w", err)
	}
	s := &Server{git: git}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.served(), 0o755); err != nil {
		return nil, err
	}
	if s.ssh, err = startSSH(s); err != nil {
		return nil, err
	}
	s.plain, s.tls = httptest.NewServer(s), httptest.NewUnstartedServer(s)
	s.tls.Config.ErrorLog = log.New(io.Discard, "", 0) // some tests distrust it on purpose
	s.tls.StartTLS()
	return s, nil
}

func (s *Server) served() string { return filepath.Join(s.dir, "served") }

// Close stops the server, and leaves its folder.
func (s *Server) Close() {
	s.ssh.close()
	for _, web := range []*httptest.Server{s.plain, s.tls} {
		web.CloseClientConnections()
		web.Close()
	}
}

// RequireToken makes HTTP and HTTPS ask for a token, as a bearer's or as any user's password.
func (s *Server) RequireToken(token string) { s.token.Store(&token) }

// CA is the certificate of the HTTPS server, as PEM.
func (s *Server) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.tls.Certificate().Raw})
}

// Down makes HTTP answer 503 and SSH hang up. The ports stay taken, so that nothing else gets them.
func (s *Server) Down() { s.down.Store(true) }

// Up ends Down.
func (s *Server) Up() { s.down.Store(false) }

// Listings counts the times that refs were listed. Each fetch begins with a listing of its own.
func (s *Server) Listings() int { return int(s.listings.Load()) }

// Fetches counts the requests for a pack.
func (s *Server) Fetches() int { return int(s.fetches.Load()) }

// ServeHTTP is git http-backend, for reading only.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch token := s.token.Load(); {
	case s.down.Load():
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	case token != nil && password != *token && r.Header.Get("Authorization") != "Bearer "+*token:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "log in", http.StatusUnauthorized)
		return
	case strings.HasSuffix(r.URL.Path, "/info/refs"):
		s.listings.Add(1)
	case strings.HasSuffix(r.URL.Path, "/git-upload-pack"):
		s.fetches.Add(1)
	}
	backend := cgi.Handler{
		Path: s.git, Args: []string{"http-backend"}, Dir: s.served(),
		Env:    append([]string{"GIT_PROJECT_ROOT=" + s.served(), "GIT_HTTP_EXPORT_ALL=1"}, isolated...),
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
	}
	backend.ServeHTTP(w, r)
}

// Repo is a served repository, and a work tree on its branch main. One goroutine at a time may use it.
type Repo struct {
	// URL is over HTTP, and TLSURL over HTTPS.
	URL, TLSURL, SSHURL string
	// Dir is the work tree, whose remote "origin" is the served repository in BareDir.
	Dir, BareDir string
	// Env is added to git's environment, for example GNUPGHOME.
	Env []string
}

// Author makes the commits, unless a test sets user.name and user.email.
const Author = "Platform team <platform@example.com>"

// NewRepo makes an empty repository.
func (s *Server) NewRepo(name string) (*Repo, error) {
	path := "/" + name + ".git"
	r := &Repo{
		URL: s.plain.URL + path, TLSURL: s.tls.URL + path, SSHURL: "ssh://git@" + s.ssh.address() + path,
		Dir: filepath.Join(s.dir, "work", name), BareDir: filepath.Join(s.served(), path),
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"init", "--template=", "--initial-branch=main", "--bare", r.BareDir},
		{"init", "--template=", "--initial-branch=main"},
		{"config", "user.name", "Platform team"},
		{"config", "user.email", "platform@example.com"},
		// A collection in the background would race with the removal of the folder.
		{"config", "gc.auto", "0"},
		{"-C", r.BareDir, "config", "receive.autogc", "false"},
		{"remote", "add", "origin", r.BareDir},
	} {
		if _, err := r.Git(args...); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Git runs git in the work tree, and returns its output without the last newline.
func (r *Repo) Git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = r.Dir
	// Under a Git hook, GIT_DIR would point at the project's own repository.
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "GIT_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Env = append(append(cmd.Env, isolated...), r.Env...)
	out, err := cmd.Output()
	if failed := new(exec.ExitError); errors.As(err, &failed) {
		err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, failed.Stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Commit writes files, commits the whole work tree and pushes the current branch, by force
// if need be. An empty text deletes a file or a folder. It returns the commit's hash.
func (r *Repo) Commit(message string, files map[string]string) (string, error) {
	for name, text := range files {
		if text == "" {
			if err := os.RemoveAll(filepath.Join(r.Dir, name)); err != nil {
				return "", err
			}
		}
	}
	for name, text := range files {
		if path := filepath.Join(r.Dir, name); text != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
				return "", err
			}
		}
	}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--allow-empty", "--message", message}, {"push", "--force", "origin", "HEAD"}} {
		if _, err := r.Git(args...); err != nil {
			return "", err
		}
	}
	return r.Git("rev-parse", "HEAD")
}

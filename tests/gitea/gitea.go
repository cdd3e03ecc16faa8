// Package gitea runs a real Gitea on loopback, with one user, a token and a private repository.
package gitea

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	// User is an administrator, and owns the repository.
	User = "platform"
	// Repository is private. Its branch main begins with a README.
	Repository = User + "/cluster"
)

// Gitea makes no request of its own but webhooks, and those to loopback alone.
const settings = `RUN_MODE = prod
RUN_USER = %[1]s
WORK_PATH = %[2]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = %[3]s
HTTP_PORT = %[4]s
ROOT_URL = http://%[3]s:%[4]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[2]s/gitea.db
[security]
INSTALL_LOCK = true
[repository]
DEFAULT_BRANCH = main
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// Server is a running Gitea.
type Server struct {
	*cluster.Process
	// URL has no final slash.
	URL string
	// Token has every right of User, and is also its password for Git.
	Token string
}

// Start runs the gitea on PATH, with its files in dir. The caller ends it with Kill.
func Start(ctx context.Context, dir string) (*Server, error) {
	program, err := exec.LookPath("gitea")
	if err != nil {
		return nil, errors.New("gitea is not on PATH; install it, as from conda-forge or its makers' releases")
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	address, config := cluster.FreeAddress(), filepath.Join(dir, "app.ini")
	host, port, _ := net.SplitHostPort(address) // it has both
	if err := os.WriteFile(config, fmt.Appendf(nil, settings, me.Username, dir, host, port), 0o600); err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + address, Process: &cluster.Process{
		Name: "gitea", Log: filepath.Join(dir, "gitea.log"), Args: []string{program, "--config", config, "web"},
		Env: []string{"HOME=" + dir, "USER=" + me.Username, "GITEA_WORK_DIR=" + dir},
	}}
	for _, args := range []string{
		"migrate",
		"admin user create --admin --username " + User + " --email platform@example.com --random-password --must-change-password=false",
		"admin user generate-access-token --username " + User + " --scopes all --raw",
	} {
		cmd := exec.CommandContext(ctx, program, append([]string{"--config", config}, strings.Fields(args)...)...)
		cmd.Env = append(cmd.Environ(), s.Env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("gitea %s: %w\n%s", args, err, out)
		}
		// The last command ends its output with the token.
		text := strings.TrimSpace(string(out))
		s.Token = text[strings.LastIndex(text, "\n")+1:]
	}
	if err := s.Start(); err != nil {
		return nil, err
	}
	err = cluster.Eventually(ctx, time.Minute, func() error { return s.Call(ctx, http.MethodGet, "/user", nil, nil) })
	if err == nil {
		err = s.Call(ctx, http.MethodPost, "/user/repos", map[string]any{"name": filepath.Base(Repository), "private": true, "auto_init": true}, nil)
	}
	if err != nil {
		s.Kill()
		return nil, fmt.Errorf("gitea did not come up: %w\n%s", err, s.Tail(15))
	}
	return s, nil
}

// CloneURL is the repository's address, without a login.
func (s *Server) CloneURL() string { return s.URL + "/" + Repository + ".git" }

// Call sends body to a path under /api/v1, and decodes the answer. Either may be nil.
func (s *Server) Call(ctx context.Context, method, path string, body, answer any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL+"/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+s.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch data, err = io.ReadAll(response.Body); {
	case err == nil && response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data)
	case err != nil || answer == nil:
		return err
	}
	return json.Unmarshal(data, answer)
}

// Commit creates or replaces a file on main, and returns the commit's hash. Gitea treats it as a push.
func (s *Server) Commit(ctx context.Context, path, content string) (string, error) {
	path = "/repos/" + Repository + "/contents/" + path
	var existing struct{ SHA string }
	method := http.MethodPut
	if s.Call(ctx, http.MethodGet, path, nil, &existing) != nil {
		method = http.MethodPost
	}
	var made struct{ Commit struct{ SHA string } }
	err := s.Call(ctx, method, path, map[string]string{"content": base64.StdEncoding.EncodeToString([]byte(content)), "sha": existing.SHA}, &made)
	return made.Commit.SHA, err
}

// AddWebhook has each push posted to an address on loopback, signed with a secret.
func (s *Server) AddWebhook(ctx context.Context, url, secret string) error {
	return s.Call(ctx, http.MethodPost, "/repos/"+Repository+"/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push"},
		"config": map[string]string{"url": url, "content_type": "json", "secret": secret},
	}, nil)
}

package cluster

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// Command prepares wheelhouse's command line, as the administrator and with none of the user's own settings.
func (c *Cluster) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	binary, err := parts.Wheelhouse(ctx)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "HELM_REPOSITORY_CONFIG="+c.path("no-repositories.yaml"))
	return cmd, err
}

// trustClients makes the authority of client certificates, and writes it for the API server.
func (c *Cluster) trustClients(path string) (err error) {
	if c.clientCA, err = certs.Issue(certs.Request{Name: "clients", Authority: true, Lifetime: 24 * time.Hour}, nil, time.Now()); err != nil {
		return err
	}
	return os.WriteFile(path, c.clientCA.Cert, 0o600)
}

// ClientCertificate logs in as a user.
func (c *Cluster) ClientCertificate(user string) (certs.Pair, error) {
	return certs.Issue(certs.Request{Name: user, Lifetime: time.Hour}, &c.clientCA, time.Now())
}

package cluster

import (
	"context"
	"errors"
	"regexp"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

var printedURL = regexp.MustCompile(`http://\S+#token=\w+`)

// StartUI runs `wheelhouse ui` as the audited administrator, and returns the URL that it prints.
func (c *Cluster) StartUI(ctx context.Context, flags ...string) (p *Process, url string, err error) {
	binary, err := parts.Wheelhouse(ctx)
	if err != nil {
		return nil, "", err
	}
	p = c.NewProcess("ui", append([]string{binary, "ui", "--no-open", "--kubeconfig", c.AuditedKubeconfig}, flags...)...)
	if err := p.Start(); err != nil {
		return nil, "", err
	}
	err = p.await(ctx, func() error {
		if url = printedURL.FindString(p.Tail(1)); url == "" {
			return errors.New("it has printed no URL")
		}
		return nil
	})
	return p, url, err
}

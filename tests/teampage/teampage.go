// Package teampage runs the service web with the chart's rights, an OIDC provider, and people to log in as.
package teampage

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// The groups that have rights. Each also has a ServiceAccount of its name in wheelhouse's namespace, as has "nobody".
const (
	// Viewers have the chart's web-viewer alone.
	Viewers = "viewers"
	// Operators have its web-operator, and may read everything and reach the executor.
	Operators = "operators"
)

const people = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: nobody, namespace: %[1]s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: viewers, namespace: %[1]s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: operators, namespace: %[1]s}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: page-reader}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods/portforward, serviceaccounts/token], verbs: [create]}
`

const binding = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[2]s.%[3]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[3]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: %[2]s}, {kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]
`

// Page is the running service.
type Page struct {
	*cluster.Wheelhouse
	// URL has a path, as behind a shared Ingress, and no final slash.
	URL      string
	provider *mockoidc.MockOIDC
}

// Start takes further flags of the service.
func Start(ctx context.Context, plane *cluster.Cluster, flags ...string) (*Page, error) {
	provider, err := mockoidc.Run()
	if err != nil {
		return nil, err
	}
	address, secretFile := cluster.FreeAddress(), filepath.Join(plane.Dir, "oidc-secret-"+rand.Text())
	p := &Page{URL: "http://" + address + "/platform", provider: provider}
	values := []string{"services.web.enabled=true", "web.oidc.issuer=" + provider.Issuer(), "web.oidc.clientID=page"}
	own, err := plane.Render(ctx, "web.yaml", values...)
	if err != nil {
		return nil, err
	}
	manifest := "{apiVersion: v1, kind: Namespace, metadata: {name: " + cluster.Namespace + "}}\n---" + fmt.Sprintf(people, cluster.Namespace) +
		fmt.Sprintf(binding, cluster.Namespace, Viewers, cluster.Release+"-web-viewer") +
		fmt.Sprintf(binding, cluster.Namespace, Operators, cluster.Release+"-web-operator") +
		fmt.Sprintf(binding, cluster.Namespace, Operators, "page-reader")
	if err := plane.Apply(ctx, "---\n"+manifest+own); err != nil {
		return nil, err
	}
	if err := os.WriteFile(secretFile, []byte(provider.ClientSecret+"\n"), 0o600); err != nil {
		return nil, err
	}
	// The service has no use for a bus, so none is started for it.
	p.Wheelhouse, err = plane.StartWheelhouse(ctx, cluster.Layout{Serve: []string{"web"}, NATSURL: "nats://127.0.0.1:1", Values: values, Flags: slices.Concat([]string{
		"--web-bind-address", address, "--web-url", p.URL + "/", "--web-session-secret", cluster.Release + "-web",
		"--web-oidc-issuer", provider.Issuer(), "--web-oidc-client-id", provider.ClientID, "--web-oidc-client-secret-file", secretFile,
		"--web-oidc-scopes", "openid,email,groups",
	}, flags)})
	return p, err
}

// Expect says who logs in at the provider next.
func (p *Page) Expect(email string, groups ...string) {
	p.provider.QueueUser(&mockoidc.MockUser{Subject: "someone", Email: email, EmailVerified: true, Groups: groups})
}

// Close ends the service and the provider.
func (p *Page) Close() {
	p.Kill()
	_ = p.provider.Shutdown() // it has no state
}

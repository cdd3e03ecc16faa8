package cluster

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	// Namespace is wheelhouse's own.
	Namespace = "shturval-services-system"
	// Release is the name under which its chart is rendered.
	Release = "shturval-services"

	ownNamespace = "{apiVersion: v1, kind: Namespace, metadata: {name: " + Namespace + "}}\n"
)

// rights are the chart's accounts, roles and bindings, as last applied.
type rights struct {
	mu      sync.Mutex
	source  string
	values  []string
	objects []*unstructured.Unstructured
}

// Render returns one of the files of wheelhouse's chart, rendered with settings as for `helm --set`.
func (c *Cluster) Render(ctx context.Context, template string, values ...string) (string, error) {
	root, err := c.root()
	if err != nil {
		return "", err
	}
	return c.Helm(ctx, "template", Release, filepath.Join(root, "charts", Release), "--namespace", Namespace,
		"--kube-version", "1.34.0", "--show-only", "templates/"+template, "--set", strings.Join(values, ","))
}

// kubeconfigFor writes a kubeconfig for a process that serves the given services.
func (c *Cluster) kubeconfigFor(ctx context.Context, serve string, values []string) (string, error) {
	services := strings.Split(serve, ",")
	if slices.Contains(services, "all") {
		return c.AuditedKubeconfig, nil
	}
	c.rights.mu.Lock()
	defer c.rights.mu.Unlock()
	if c.rights.objects == nil || c.rights.source != c.Source || !slices.Equal(c.rights.values, values) {
		manifest, err := c.Render(ctx, "rbac.yaml", values...)
		if err == nil {
			err = c.Apply(ctx, ownNamespace+manifest)
		}
		if err == nil {
			c.rights.objects, err = kube.Decode(manifest)
		}
		if err != nil {
			return "", err
		}
		c.rights.source, c.rights.values = c.Source, values
	}
	account := Release + "-" + strings.Join(services, ".")
	if len(services) > 1 {
		if err := c.combine(ctx, account, services); err != nil {
			return "", err
		}
	}
	token, err := c.Token(ctx, Namespace, account)
	if err != nil {
		return "", fmt.Errorf("the chart gives %s no account; add charts/%s/services/%[1]s.yaml, or switch it on in Layout.Values: %[3]w", serve, Release, err)
	}
	path := c.path(account + ".kubeconfig")
	return path, c.WriteKubeconfig(path, token)
}

// combine makes an account that has the roles of several services.
func (c *Cluster) combine(ctx context.Context, account string, services []string) error {
	subject := fmt.Sprintf("name: %s, namespace: %s", account, Namespace)
	manifest := "{apiVersion: v1, kind: ServiceAccount, metadata: {" + subject + "}}\n"
	for _, role := range c.rights.objects {
		if strings.HasSuffix(role.GetKind(), "Role") && slices.Contains(services, strings.TrimPrefix(role.GetName(), Release+"-")) {
			manifest += fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sBinding, metadata: {name: %[2]s.%[3]s, namespace: %[4]q},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[3]s}, subjects: [{kind: ServiceAccount, %[5]s}]}
`, role.GetKind(), account, role.GetName(), role.GetNamespace(), subject)
		}
	}
	return c.Apply(ctx, manifest)
}

// Token logs in as a ServiceAccount for a day.
func (c *Cluster) Token(ctx context.Context, namespace, account string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 60 * 60)}}
	err := c.Client.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}, request)
	return request.Status.Token, err
}

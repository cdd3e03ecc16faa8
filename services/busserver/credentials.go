package busserver

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
)

// lifetime outlasts the cluster, since nothing renews the credentials.
const lifetime = 50 * 365 * 24 * time.Hour

// loadCredentials gives a node the Secret's credentials, and makes the Secret
// if there is none. The version changes when they do.
func loadCredentials(ctx context.Context, env *host.Env, name string, node *bus.Node) (version string, err error) {
	key := client.ObjectKey{Namespace: env.Settings.Namespace, Name: name}
	secret := &corev1.Secret{}
	if err = env.Kube.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		if secret, err = newSecret(key, time.Now()); err == nil {
			err = env.Kube.Create(ctx, secret)
		}
		if apierrors.IsAlreadyExists(err) { // a peer was first
			secret = &corev1.Secret{}
			err = env.Kube.Get(ctx, key, secret)
		}
	}
	if err != nil {
		return "", fmt.Errorf("get or create the Secret %s: %w", key, err)
	}

	node.Authority = x509.NewCertPool()
	node.Certificate, err = certs.Pair{Cert: secret.Data["server.crt"], Key: secret.Data["server.key"]}.TLS()
	if err != nil || len(node.Certificate.Leaf.DNSNames) == 0 || !node.Authority.AppendCertsFromPEM(secret.Data["ca.crt"]) {
		return "", fmt.Errorf("the Secret %s has no usable ca.crt, server.crt and server.key; delete it, and a new one is made", key)
	}
	return digest.Of(string(secret.Data["ca.crt"]), string(secret.Data["server.crt"])), nil
}

// newSecret makes credentials. The authority's key is kept nowhere, so no others can follow.
func newSecret(key client.ObjectKey, now time.Time) (*corev1.Secret, error) {
	authority, err := certs.Issue(certs.Request{Name: "wheelhouse bus authority", Authority: true, Lifetime: lifetime}, nil, now)
	if err != nil {
		return nil, err
	}
	server, serverErr := certs.Issue(certs.Request{Name: key.Name, Hosts: certs.ServiceHosts(key.Name, key.Namespace), Lifetime: lifetime}, &authority, now)
	user, userErr := certs.Issue(certs.Request{Name: "wheelhouse", Lifetime: lifetime}, &authority, now)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{"app.kubernetes.io/managed-by": "wheelhouse"}},
		Data: map[string][]byte{
			"ca.crt": authority.Cert, "server.crt": server.Cert, "server.key": server.Key, "client.crt": user.Cert, "client.key": user.Key,
		},
	}, errors.Join(serverErr, userErr)
}

package admission

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
)

// keeper keeps a self-made certificate in a Secret that all replicas share. It
// serves a certificate only once both webhook configurations trust it.
type keeper struct {
	*host.Env
	name     string
	lifetime time.Duration
	current  atomic.Pointer[tls.Certificate]
}

func (k *keeper) certificate() (*tls.Certificate, error) {
	if cert := k.current.Load(); cert != nil {
		return cert, nil
	}
	return nil, errors.New("there is no certificate yet; the log says why")
}

func (k *keeper) run(ctx context.Context) {
	for reported := ""; ; {
		wait := min(15*time.Second, k.lifetime/10)
		err := k.refresh(ctx)
		if err == nil {
			reported = ""
		} else if wait = min(wait, time.Second); ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			k.Log.Warn("cannot keep the webhooks' certificate; will try again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (k *keeper) refresh(ctx context.Context) error {
	// They are read before the Secret and written only if unchanged, so an older bundle never replaces a newer.
	mutating, validating := &registration.MutatingWebhookConfiguration{}, &registration.ValidatingWebhookConfiguration{}
	key := client.ObjectKey{Name: k.name}
	if err := errors.Join(k.Kube.Get(ctx, key, mutating), k.Kube.Get(ctx, key, validating)); err != nil {
		return fmt.Errorf("read the webhook configurations that --webhook-name names: %w", err)
	}
	data, err := k.secret(ctx)
	if err != nil {
		return fmt.Errorf("keep the Secret %s/%s: %w", k.Settings.Namespace, k.name, err)
	}
	for _, before := range []client.Object{mutating, validating} {
		if after := before.DeepCopyObject().(client.Object); trust(after, data[bundleKey]) {
			if err := k.Kube.PatchMeta(ctx, before, after); err != nil {
				return fmt.Errorf("set the caBundle of %s: %w", k.name, err)
			}
		}
	}
	cert, err := pairIn(data).TLS()
	if err == nil {
		k.current.Store(cert)
	}
	return err
}

// secret returns the Secret's content, made or renewed if that is due.
func (k *keeper) secret(ctx context.Context) (map[string][]byte, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Settings.Namespace, Name: k.name}}
	if err := k.Kube.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	next, err := renewed(secret.Data, certs.ServiceHosts(k.name, secret.Namespace), k.lifetime, time.Now())
	if next == nil {
		return secret.Data, err
	}
	secret.Data = next
	metav1.SetMetaDataLabel(&secret.ObjectMeta, "app.kubernetes.io/managed-by", "wheelhouse")
	if secret.UID == "" {
		secret.Type = corev1.SecretTypeTLS
		err = k.Kube.Create(ctx, secret)
	} else {
		err = k.Kube.Update(ctx, secret)
	}
	if err == nil {
		k.Log.Info("made a certificate for the webhooks")
	}
	return next, err
}

// trust sets the bundle of a configuration's webhooks, and reports whether that changed anything.
func trust(configuration client.Object, bundle []byte) (changed bool) {
	set := func(c *registration.WebhookClientConfig) {
		changed = changed || !bytes.Equal(c.CABundle, bundle)
		c.CABundle = bundle
	}
	switch c := configuration.(type) {
	case *registration.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			set(&c.Webhooks[i].ClientConfig)
		}
	case *registration.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			set(&c.Webhooks[i].ClientConfig)
		}
	}
	return changed
}

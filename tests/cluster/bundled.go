package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// BundledBus is the chart's bus service, as a process.
type BundledBus struct {
	*Wheelhouse
	URL string
	// Dir gets the files of its Secret, as a Pod's volume does.
	Dir string
}

// StartBundledBus starts the bus. Its credentials reach clients only with Mount.
func (c *Cluster) StartBundledBus(ctx context.Context) (*BundledBus, error) {
	address := FreeAddress()
	b := &BundledBus{URL: "tls://" + address}
	var err error
	if b.Dir, err = os.MkdirTemp(c.Dir, "bus-secret-"); err == nil {
		b.Wheelhouse, err = c.StartWheelhouse(ctx, Layout{Serve: []string{"bus"}, NATSURL: b.URL, Flags: []string{"--bus-bind-address", address}})
	}
	return b, err
}

// File is the path of one key of the bus's Secret.
func (b *BundledBus) File(key string) string { return filepath.Join(b.Dir, key) }

// Clients is a layout of the split services on this bus.
func (b *BundledBus) Clients() Layout {
	return Layout{Serve: Services, NATSURL: b.URL, Flags: []string{
		"--nats-ca", b.File("ca.crt"), "--nats-cert", b.File("client.crt"), "--nats-key", b.File("client.key"),
	}}
}

// Mount writes the bus's Secret to its folder.
func (c *Cluster) Mount(ctx context.Context, b *BundledBus) error {
	var secret corev1.Secret
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: Release + "-bus"}, &secret)
	for key, content := range secret.Data {
		err = errors.Join(err, os.WriteFile(b.File(key), content, 0o600))
	}
	return err
}

var webhookService = regexp.MustCompile(`service:\s+name: \S+\s+namespace: \S+\s+path: `)

// Webhooks registers the chart's webhooks at a loopback address, and returns the layout that serves them.
func (c *Cluster) Webhooks(ctx context.Context) (_ Layout, remove func(), err error) {
	address := FreeAddress()
	manifest, err := c.Render(ctx, "admission.yaml")
	manifest = webhookService.ReplaceAllLiteralString(manifest, "url: https://"+address)
	if err == nil {
		err = c.Apply(ctx, ownNamespace+manifest)
	}
	return Layout{
		Serve: []string{"admission"}, NATSURL: "nats://" + FreeAddress(), Env: []string{"ENABLE_WEBHOOKS=true"},
		Flags: []string{"--webhook-bind-address", address, "--webhook-name", Release + "-admission"},
	}, func() { _, _ = c.Kubectl(context.WithoutCancel(ctx), manifest, "delete", "-f", "-") }, err
}

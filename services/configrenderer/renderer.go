// Package configrenderer keeps the objects that a definition describes.
//
// A definition acts only in its own namespace, and only on objects that it
// owns. While it cannot be rendered, its last good objects stay as they are.
package configrenderer

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Service is the config-renderer.
func Service() host.Service {
	return host.Service{Name: "config-renderer", Run: func(ctx context.Context, env *host.Env) error {
		configs := openVox{env, newSharedLists()}
		env.Consume(ctx, bus.Worker{Queue: bus.QueueRender, Handle: func(ctx context.Context, key bus.Key) error {
			if key.Kind != v1alpha1.KindConfig {
				return nil // from a watcher of a later version
			}
			return kube.RetryOnConflict(func() error { return configs.handle(ctx, key.Namespace, key.Name) })
		}}, serverSideWorker(env))
		return nil
	}}
}

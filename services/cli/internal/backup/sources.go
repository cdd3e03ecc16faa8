package backup

import (
	"cmp"
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

var sourceKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindSource)

// sources takes each Source. They are loaded last: before the records are back, a Source would have its releases installed anew.
func (b *collector) sources(ctx context.Context) error {
	return each(ctx, b.kube, sourceKind, "", "", b.add)
}

func secretsOfSource(obj Object, systemNamespace string) []kube.Ref {
	src := typed[v1alpha1.Source](obj)
	refs := sourcesync.Secrets(src, systemNamespace)
	if hook := src.Spec.Webhook; hook != nil {
		refs = append(refs, kube.CoreRef("Secret", cmp.Or(hook.SecretRef.Namespace, systemNamespace), hook.SecretRef.Name))
	}
	return refs
}

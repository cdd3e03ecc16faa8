package backup

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/notify"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// notifiers takes each Notifier with its ledger, so that a restored cluster repeats no message.
func (b *collector) notifiers(ctx context.Context) error {
	names := map[string]bool{}
	err := each(ctx, b.kube, notify.GroupVersionKind, "", "", func(obj Object) {
		names[obj.GetName()] = true
		annotations := obj.GetAnnotations()
		delete(annotations, v1alpha1.AnnotationSample)
		obj.SetAnnotations(annotations)
		b.add(obj)
	})
	if err != nil || len(names) == 0 {
		return err
	}
	return each(ctx, b.kube, corev1.SchemeGroupVersion.WithKind("ConfigMap"), b.system, notify.LabelLedger, func(obj Object) {
		if names[obj.GetLabels()[notify.LabelLedger]] {
			b.add(obj)
		}
	})
}

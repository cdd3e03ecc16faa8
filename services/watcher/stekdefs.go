package watcher

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// watchStekDefs is the subject of session ticket keys.
func watchStekDefs(w *watcher) {
	module := w.Settings.CloudControl.TicketKeys
	d := watchDefinitions(w, definition.Selector{Label: module.Label, Item: stekdef.Item}, bus.QueueTicketKeys, func(configMap *corev1.ConfigMap, into *defined) error {
		sets, err := stekdef.From(configMap)
		for _, set := range sets {
			into.writes = append(into.writes, secretRef(configMap.Namespace, set.Name))
			if set.Source != "" {
				into.reads = append(into.reads, secretRef(configMap.Namespace, set.Source))
			}
		}
		return err
	})
	w.watchShared(kube.Secrets, d.objects(secretRef("", ""), "stek-rotator"))
	d.beat(module.Heartbeat.Duration, d.check)
}

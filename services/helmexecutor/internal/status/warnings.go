package status

import (
	"context"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// mostWarningEvents stays below the number from which Kubernetes folds similar Events into one.
const mostWarningEvents = 8

// Warnings are the server's warnings in the status, or those that are queued for it.
func (w *Writer) Warnings() []api.ServerWarning {
	if w.warnings != nil {
		return *w.warnings
	}
	return w.SSC.Status.Warnings
}

// QueueWarnings replaces the server's warnings, which must be masked. Each object with a new one gets an Event.
func (w *Writer) QueueWarnings(ctx context.Context, events *host.Events, warnings []api.ServerWarning) {
	var objects []string
	news := map[string][]string{}
	for _, warning := range warnings {
		if object := serviceconfig.WarnedObject(warning); object != "" && !slices.Contains(w.Warnings(), warning) {
			if news[object] = append(news[object], warning.Message); len(news[object]) == 1 {
				objects = append(objects, object)
			}
		}
	}
	for i, object := range objects[:min(len(objects), mostWarningEvents)] {
		message := object + ": " + strings.Join(news[object], "; ")
		if i == mostWarningEvents-1 && len(objects) > mostWarningEvents {
			message += ". `wheelhouse status " + w.SSC.Name + "` shows the warnings about more objects"
		}
		events.Warning(ctx, w.SSC, "ServerWarning", message)
	}
	w.warnings = &warnings
	w.Queue(func(s *api.ServiceConfigStatus) { s.Warnings = warnings })
}

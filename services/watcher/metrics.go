package watcher

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

var releaseReady = prometheus.NewDesc("wheelhouse_release_ready",
	"1 while a service config is ready for its current spec. One that is absent or being deleted is left out.",
	[]string{"ssc", "target_namespace"}, nil)

// collect gives the metrics that describe the whole installation.
func (r *releases) collect(out chan<- prometheus.Metric) {
	var all []prometheus.Metric
	r.locked(func() {
		for key, c := range r.configs {
			if !c.node.BeingRemoved {
				all = append(all, prometheus.MustNewConstMetric(releaseReady, prometheus.GaugeValue, telemetry.Flag(c.atRest()), key.Name, c.namespace))
			}
		}
	})
	for _, metric := range all {
		out <- metric
	}
	r.Bus.CollectBacklog(out)
}

func (r *releases) offerMetrics() { telemetry.OnScrape(r.collect) }

package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var stepTime = Durations("wheelhouse_step_duration_seconds", "Time of one step of a Helm operation.", "step", "result")

// Durations registers a histogram for anything from a lock that is free to a slow hook.
func Durations(name, help string, labels ...string) *prometheus.HistogramVec {
	return promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: name, Help: help, Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 900},
	}, labels)
}

// Result is the value of a metric's label "result".
func Result(ok bool) string {
	if ok {
		return "ok"
	}
	return "error"
}

// Flag is a gauge's value for true or false.
func Flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// OnScrape registers metrics that are read when they are asked for, so that
// none outlives the object that it describes.
func OnScrape(collect func(chan<- prometheus.Metric)) { prometheus.MustRegister(onScrape(collect)) }

type onScrape func(chan<- prometheus.Metric)

func (onScrape) Describe(chan<- *prometheus.Desc)       {}
func (c onScrape) Collect(out chan<- prometheus.Metric) { c(out) }

package drift

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var driftRepairs = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "wheelhouse_drift_repairs_total", Help: "Objects that were restored to their release's manifest.",
}, []string{"ssc"})

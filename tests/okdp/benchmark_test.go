package okdp

import (
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkTrino times helm template on the Trino chart, plain and wrapped. The
// two take turns, so that a busy machine slows both, and medians are reported.
func BenchmarkTrino(b *testing.B) {
	charts := publicCharts(b)
	i := slices.IndexFunc(charts, func(dir string) bool { return filepath.Base(dir) == "trino" })
	if i < 0 {
		b.Fatalf("%s holds no chart named trino", *corpus)
	}
	var times [2][]time.Duration
	both := []string{charts[i], wrap(b, charts[i], "")}
	for b.Loop() {
		for side, chart := range both {
			start := time.Now()
			mustTemplate(b, chart)
			times[side] = append(times[side], time.Since(start))
		}
	}
	median := func(side int) float64 {
		slices.Sort(times[side])
		return times[side][len(times[side])/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "plain-ms")
	b.ReportMetric(median(1), "wrapped-ms")
	b.ReportMetric(median(1)/median(0), "ratio")
}

package main

import (
	"math"
	"slices"
	"strconv"
)

// metric is what a figure counts.
type metric string

const (
	seconds         metric = "s"
	cpuSeconds      metric = "s of CPU"
	mebibytes       metric = "MiB"
	requests        metric = "requests"
	percentOfCore   metric = "% of a core"
	perMinute       metric = "releases a minute"
	secondsOfWork   metric = "s until all are checked"
	secondsToRepair metric = "s until the edits are repaired"
	readsEach       metric = "reads each"
	requestsEach    metric = "requests each"
	unrepaired      metric = "edits not repaired"
	otherWrites     metric = "other writes"
	otherDownloads  metric = "other downloads"
)

type figure struct {
	scenario, who string
	metric        metric
}

// figures has one value for each run.
type figures map[figure][]float64

// median is NaN for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (f figures) median(scenario, who string, m metric) float64 {
	return median(f[figure{scenario, who, m}])
}

// round keeps three digits, and all of a whole number.
func round(value float64) string {
	if value == math.Trunc(value) || math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(value))))
	return strconv.FormatFloat(value, 'f', min(decimals, 3), 64)
}

// spread is the median, with the least and the greatest value if they differ.
func spread(values []float64) string {
	if len(values) == 0 {
		return ""
	}
	least, greatest := round(slices.Min(values)), round(slices.Max(values))
	if least == greatest {
		return least
	}
	return round(median(values)) + " (" + least + " to " + greatest + ")"
}

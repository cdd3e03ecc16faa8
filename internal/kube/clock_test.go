package kube

import (
	"testing"
	"time"
)

func TestCorrected(t *testing.T) {
	const half = time.Second / 2
	received := time.Unix(1e9, 0)
	for _, tt := range []struct {
		name                     string
		offset, date, took, want time.Duration
	}{
		{"clocks that agree", 0, 0, 0, 0},
		{"a small difference is left alone", 0, -2 * time.Second, 0, 0},
		{"this clock is behind", 0, time.Hour, 0, time.Hour + half},
		{"this clock is ahead", 0, -time.Hour, 0, -time.Hour + half},
		{"rounding moves no correction", time.Hour + half, time.Hour - time.Second, 0, time.Hour + half},
		{"an answer that lay unread tells nothing", 0, -time.Minute, time.Minute, 0},
		{"this clock was set right", time.Hour, 0, 0, 0},
	} {
		if got := corrected(tt.offset, received.Add(tt.date), received.Add(-tt.took), received); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

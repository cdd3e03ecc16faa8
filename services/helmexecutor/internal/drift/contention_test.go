package drift

import (
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func TestOnlyQuickRepeatsAreContention(t *testing.T) {
	at, start := field{kube.CoreRef("ConfigMap", "n", "c"), "/data/a"}, time.Unix(0, 0)
	for _, tt := range []struct {
		name  string
		every time.Duration
		value func(i int) string
		want  int
	}{
		{"one value", time.Second, func(int) string { return "same" }, sameValueLimit},
		{"ever new values", time.Second, func(i int) string { return string(rune('a' + i)) }, anyValueLimit},
		{"one value, now and then", 10 * time.Second, func(int) string { return "same" }, 100},
	} {
		f, repairs := newContention(), 0
		for now := start; repairs < 100 && !f.contested(at, tt.value(repairs), now); now = now.Add(tt.every) {
			f.repaired(at, tt.value(repairs), now)
			repairs++
		}
		if repairs != tt.want {
			t.Errorf("%s: gave up after %d repairs, want %d", tt.name, repairs, tt.want)
		}
	}
}

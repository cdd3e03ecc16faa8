package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

func TestARunawayChartFailsAloneUnderThePodsMemoryLimit(t *testing.T) {
	s := open(t)
	s.publish(false, web.With(web.Version, chartserver.Files{"templates/runaway.yaml": chartserver.RunawayTemplate}))
	s.install("{}")
	s.register()
	s.greet("hello")
	names := []string{"bad-0", "bad-1", "bad-2", "bad-3", "bad-4"}
	s.step("five charts ask for 80 GB each, and another release upgrades", func() {
		for _, name := range names {
			s.apply(s.config(name, "customvalues: {hoard: true}"))
		}
		s.greet("again")
	})
	s.step("each names the limit, and no container was killed", func() {
		for _, name := range names {
			s.eventually(func() error {
				if _, err := s.plane.Done(s.Context(), name); err == nil || !strings.Contains(err.Error(), "--render-memory") {
					return fmt.Errorf("want the memory limit, got: %w", err)
				}
				return nil
			})
		}
		s.neverCrashed()
	})
	s.step("correcting the value recovers", func() {
		s.apply(s.config(names[0], "customvalues: {greeting: mended}"))
		s.ready(names[0])
	})
}

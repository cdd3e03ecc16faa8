package stories

import (
	"context"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestWithoutABusTheExecutorStillReconcilesItsOwnRelease(t *testing.T) {
	const self = "shturval-services"
	s := alone(t, cluster.Layout{Serve: cluster.Services, Flags: []string{"--ack-wait=2s", "--self-update-cooldown=0"}}, app)
	t.Cleanup(func() {
		_, _ = plane.Kubectl(context.Background(), "", "delete", "ssc", self, "--timeout=30s")
	})
	s.running("@", "")
	s.running(self, "deletionPolicy: orphan")

	s.must(s.wheelhouse.NATS.Wipe())
	s.ssc("@", "customvalues: {greeting: later}")
	s.ssp("@-fix", self, "customvalues: {greeting: mended}")
	s.gets("ConfigMap "+self, "data.greeting", "mended")
	s.returns("Service " + self)
	s.has("ConfigMap @", "data.greeting", "hello")

	s.must(s.wheelhouse.NATS.Start(t.Context()))
	s.ready(self)
	s.historyIs(self, "1:superseded 2:deployed")
	s.gets("ConfigMap @", "data.greeting", "later")
}

package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseEtcdRestored(t *testing.T) {
	// The other stories must not lose their writes.
	newPlane(t)
	s := alone(t, cluster.Layout{}, app)
	s.running("@-web", `customvalues: {greeting: saved}`)
	s.running("@-db", ``)
	snapshot, err := plane.SnapshotEtcd(t.Context())
	s.must(err)

	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: filler, namespace: "@"}}`)
	for i := range 500 {
		s.patch("ConfigMap filler", fmt.Sprintf(`data: {count: "%d"}`, i))
	}
	s.running("@-web", `customvalues: {greeting: lost}`)
	s.ssp("@-lost", "@-db", `customvalues: {greeting: lost}`)
	s.gets("ConfigMap @-db", "data.greeting", "lost")
	s.running("@-lost", ``)

	s.must(plane.RestoreEtcd(t.Context(), snapshot))
	restored := time.Now()
	s.has("ConfigMap @-web", "data.greeting", "saved")
	s.lacks("SSC @-lost")

	// This edit has the generation that the lost one had.
	s.running("@-web", `customvalues: {greeting: edited}`)
	s.has("ConfigMap @-web", "data.greeting", "edited")
	s.returns("ConfigMap @-db")
	t.Logf("both were handled %s after the API server was back", time.Since(restored))
	s.eventually(func() error { return s.holds(s.wheelhouse.Logs(), "etcd went back in time") })

	// Catching up once is not enough: the watches must work again.
	s.returns("Deployment @-web")
	s.ssp("@-patch", "@-db", `customvalues: {greeting: patched}`)
	s.gets("ConfigMap @-db", "data.greeting", "patched")
	s.ready("@-db")
	s.historyIs("@-web", "1:superseded 2:deployed")
	s.lacks("ConfigMap @-lost")
}

package stories

import (
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func working(r *cluster.Replica, service string) bool {
	return strings.Contains(r.Output(), `"msg":"starting","service":"`+service+`"`)
}

func TestOneReplicaLeadsAndAStandbyTakesOver(t *testing.T) {
	s := alone(t, cluster.Layout{
		Serve: []string{"watcher", "patch-merger", "patch-merger", "helm-executor", "health-prober"},
		Flags: []string{"--leader-elect"}, Values: []string{"operator.leaderElection=true"},
	}, app)
	s.running("@", "")
	s.must(s.holds(s.kubectl("get leases --namespace "+cluster.Namespace), "wheelhouse-watcher", "wheelhouse-patch-merger", "wheelhouse-helm-executor", "wheelhouse-health-prober"))
	leaders := slices.DeleteFunc(s.wheelhouse.Serving("patch-merger"), func(r *cluster.Replica) bool { return !working(r, "patch-merger") })
	if len(leaders) != 1 {
		t.Fatalf("%d mergers are at work, want 1", len(leaders))
	}
	s.must(leaders[0].Stop())
	s.running("@", "customvalues: {greeting: again}")
	s.must(s.wheelhouse.Stop())
}

func TestProcessesWithABusOfTheirOwnDoNotShareTheLeasesOut(t *testing.T) {
	layout := cluster.Layout{Flags: []string{"--leader-elect", "--namespace", "default"}}
	// The first leaves one Lease free, which the second must not take alone.
	first := alone(t, cluster.Layout{Flags: append([]string{"--without", "health-prober"}, layout.Flags...)})
	s := alone(t, layout, app)
	s.ssc("@", "")
	s.gets("SSC @", "status.helmRevision", "1")
	if working(s.wheelhouse.Replicas[0], "health-prober") {
		t.Fatal("the standby works on a bus that no watcher feeds")
	}
	s.must(first.wheelhouse.Stop())
	s.ready("@")
}

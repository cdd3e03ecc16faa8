// Package stories follows objects through wheelhouse on a real control plane.
//
// All stories share one control plane. Those that begin with alone run first,
// one at a time, each with an installation of its own. Those that begin with
// together then run in parallel on one installation of separate processes.
package stories

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

var (
	plane *cluster.Cluster

	shared = sync.OnceValues(func() (*cluster.Wheelhouse, error) {
		// Among parallel stories, the writes of service configs are never quiet.
		return plane.StartWheelhouse(context.Background(), cluster.Layout{Serve: cluster.Services, Flags: []string{"--take-over-quiet=0"}})
	})
)

func TestMain(m *testing.M) {
	// Stories mostly wait, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	flag.DurationVar(&patience, "patience", patience, "how long a story waits for anything")
	flag.Parse()
	var err error
	if plane, err = cluster.Start(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer plane.Stop()
	m.Run()
}

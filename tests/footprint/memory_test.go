// Package footprint measures what an idle installation takes.
package footprint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

const (
	releases = 100
	idleFor  = 20 * time.Second
)

// BenchmarkIdleMemory reports each service's memory after 100 releases were
// installed and it has rested: resident, with shared pages divided among their
// users, and without the pages of the binary.
func BenchmarkIdleMemory(b *testing.B) {
	ctx := b.Context()
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	plane, err := cluster.Start(ctx)
	must(err)
	defer plane.Stop()
	linked, err := parts.Wheelhouse(ctx)
	must(err)
	plane.Binary = filepath.Join(plane.Dir, "wheelhouse")
	must(unpack(linked, plane.Binary))
	bus, err := plane.StartBundledBus(ctx)
	must(err)
	must(plane.Mount(ctx, bus))
	services, err := plane.StartWheelhouse(ctx, bus.Clients())
	must(err)
	webhooks, _, err := plane.Webhooks(ctx)
	must(err)
	admission, err := plane.StartWheelhouse(ctx, webhooks)
	must(err)
	repo := chartserver.New()
	repo.Start()
	defer repo.Close()
	repo.Publish(chartserver.App)

	const object = "{apiVersion: ops.shturval.tech/v1beta2, kind: Shturval%sConfig, metadata: {name: %s}, spec: {%s}}"
	must(plane.Apply(ctx, fmt.Sprintf(object, "Repo", "charts", "url: '"+repo.URL+"'")))
	for i := range releases {
		must(plane.Apply(ctx, fmt.Sprintf(object, "Service", fmt.Sprint("app-", i), "chart: app, version: 1.0.0, reponame: charts, namespace: apps")))
	}
	for i := range releases {
		must(cluster.Eventually(ctx, 3*time.Minute, func() error {
			_, err := plane.Done(ctx, fmt.Sprint("app-", i))
			return err
		}))
	}
	for b.Loop() {
		time.Sleep(idleFor)
	}
	for _, r := range slices.Concat(services.Replicas, bus.Replicas, admission.Replicas) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", r.PID()))
		must(err)
		for field, unit := range map[string]string{"Rss:": "-rss-MiB", "Pss:": "-pss-MiB", "Anonymous:": "-own-MiB"} {
			var kib float64
			_, after, _ := strings.Cut(string(status), field)
			_, err = fmt.Sscan(after, &kib)
			must(err)
			b.ReportMetric(kib/1024, r.Name+unit)
		}
	}
}

// unpack copies a program as containerd unpacks an image's layer: 32 KiB at a time.
// The linker may leave it in the page cache in large blocks, which the kernel maps
// whole, so that more of it counts as resident than on a node.
func unpack(from, to string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY, 0o700)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(program, 32<<10) {
		if _, err = file.Write(piece); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}

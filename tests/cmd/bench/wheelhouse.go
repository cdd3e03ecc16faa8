package main

import (
	"context"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// wheelhouse runs with its default settings.
type wheelhouse struct {
	layout cluster.Layout
	// checkout, if set, is another version to run in place of the working tree.
	checkout string
	*declarer
	running *cluster.Wheelhouse
}

func (w *wheelhouse) start(ctx context.Context, a *arena, _ []*chart) error {
	if err := w.launch(ctx, a); err != nil {
		return err
	}
	if err := w.register(ctx, a); err != nil {
		return err
	}
	_, err := a.plane.Kubectl(ctx, "", "wait", "--for", "condition=Ready", "shturvalrepoconfig/charts")
	return err
}

// launch starts the processes.
func (w *wheelhouse) launch(ctx context.Context, a *arena) (err error) {
	layout := w.layout
	if w.checkout != "" {
		a.plane.Binary = filepath.Join(w.checkout, "bin", "wheelhouse")
	}
	if a.profileDir != "" && layout.Serve == nil && w.checkout == "" {
		a.profiler = cluster.FreeAddress()
		layout.Flags = []string{"--pprof-bind-address", a.profiler}
	}
	if w.running, err = a.plane.StartWheelhouse(ctx, layout); err != nil {
		return err
	}
	for _, r := range w.running.Replicas {
		a.meter.follow(r.PID(), "wheelhouse")
	}
	if w.running.NATS != nil {
		a.meter.follow(w.running.NATS.Nodes[0].PID(), "nats")
	}
	if w.declarer == nil {
		w.declarer, err = newDeclarer(ctx, a, serviceconfig.Resource, serviceConfig)
	}
	return err
}

func (w *wheelhouse) register(ctx context.Context, a *arena) error {
	return a.plane.Apply(ctx, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: charts}, spec: {url: %q}}", api.GroupVersion, api.KindRepoConfig, a.repo.URL))
}

func serviceConfig(r release) *unstructured.Unstructured {
	spec := map[string]any{"reponame": "charts", "chart": r.chart.name, "version": r.chart.version, "namespace": r.namespace, "customvalues": r.values()}
	if r.needs != "" {
		spec["dependency"] = []any{r.needs}
	}
	return resource(api.GroupVersion.String(), api.KindServiceConfig, "", r.name, spec)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const fluxNamespace = "flux-system"

var helmReleases = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}

// flux runs Flux's helm-controller and source-controller from a folder.
//
// Tuned, they have 20 workers, no client-side rate limit to speak of and their
// caches on; releases share one HelmChart and skip the client-side OpenAPI validation.
type flux struct {
	folder string
	tuned  bool
	*declarer
}

func checkFlux(folder string) error {
	if folder == "" {
		return nil
	}
	for _, program := range []string{"helm-controller", "source-controller"} {
		if _, err := exec.LookPath(filepath.Join(folder, program)); err != nil {
			return fmt.Errorf("-flux: %w; the folder must hold helm-controller, source-controller and their CRDs", err)
		}
	}
	return nil
}

func (f *flux) start(ctx context.Context, a *arena, charts []*chart) error {
	if _, err := a.plane.Kubectl(ctx, "", "apply", "--server-side", "-f", f.folder); err != nil {
		return err
	}
	if _, err := a.plane.Kubectl(ctx, "", "wait", "--for", "condition=Established", "-f", f.folder); err != nil {
		return err
	}
	if err := errors.Join(a.createNamespace(ctx, fluxNamespace), f.launch(a)); err != nil {
		return err
	}
	const source = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s, namespace: " + fluxNamespace + "}, spec: {interval: 10m, %s}}\n"
	manifest := fmt.Sprintf(source, "HelmRepository", "charts", fmt.Sprintf("url: %q", a.repo.URL))
	for i := 0; f.tuned && i < len(charts); i++ {
		c := charts[i]
		manifest += fmt.Sprintf(source, "HelmChart", c.name, fmt.Sprintf("chart: %s, version: %q, sourceRef: {kind: HelmRepository, name: charts}", c.name, c.version))
	}
	if err := a.plane.Apply(ctx, manifest); err != nil {
		return err
	}
	if _, err := a.plane.Kubectl(ctx, manifest, "wait", "--for", "condition=Ready", "--timeout", "2m", "-f", "-"); err != nil {
		return err
	}
	var err error
	f.declarer, err = newDeclarer(ctx, a, helmReleases, f.helmRelease)
	return err
}

func (f *flux) launch(a *arena) error {
	storage, address := filepath.Join(a.plane.Dir, "flux"), cluster.FreeAddress()
	if err := os.Mkdir(storage, 0o700); err != nil {
		return err
	}
	for program, flags := range map[string]struct{ always, tuned []string }{
		"source-controller": {[]string{"--storage-path", storage, "--storage-addr", address, "--storage-adv-addr", address}, []string{"--helm-cache-max-size=10"}},
		"helm-controller":   {nil, []string{"--feature-gates=CacheSecretsAndConfigMaps=true"}},
	} {
		args := append([]string{filepath.Join(f.folder, program), "--metrics-addr", cluster.FreeAddress(), "--health-addr", cluster.FreeAddress()}, flags.always...)
		if f.tuned {
			args = append(append(args, "--concurrent=20", "--kube-api-qps=1000", "--kube-api-burst=2000"), flags.tuned...)
		}
		p := a.plane.NewProcess(program, args...)
		p.Env = []string{"KUBECONFIG=" + a.plane.AuditedKubeconfig, "HOME=" + storage, "TMPDIR=" + storage}
		if err := p.Start(); err != nil {
			return err
		}
		a.meter.follow(p.PID(), program)
	}
	return nil
}

func (f *flux) helmRelease(r release) *unstructured.Unstructured {
	spec := map[string]any{"interval": "10m", "values": r.values()}
	if f.tuned {
		spec["chartRef"] = map[string]any{"kind": "HelmChart", "name": r.chart.name, "namespace": fluxNamespace}
		spec["install"], spec["upgrade"] = map[string]any{"disableOpenAPIValidation": true}, map[string]any{"disableOpenAPIValidation": true}
	} else {
		spec["chart"] = map[string]any{"spec": map[string]any{
			"chart": r.chart.name, "version": r.chart.version,
			"sourceRef": map[string]any{"kind": "HelmRepository", "name": "charts", "namespace": fluxNamespace},
		}}
	}
	return resource(helmReleases.GroupVersion().String(), "HelmRelease", r.namespace, r.name, spec)
}

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// publicCharts is how many charts of the folder are used at most.
const publicCharts = 20

// plainKind matches the kinds that the floor can post and judge, and that affect no other release.
var plainKind = regexp.MustCompile(`^(Deployment|Service|ServiceAccount|ConfigMap|Secret|(Cluster)?Role(Binding)?|PodDisruptionBudget|NetworkPolicy)$`)

// pickCharts returns the first charts of a folder that every contender can install with their default values.
func pickCharts(ctx context.Context, folder string) ([]*chart, error) {
	if folder == "" {
		return nil, nil
	}
	paths, err := chartserver.Find(folder)
	if err != nil {
		return nil, fmt.Errorf("-charts: %w", err)
	}
	plane, err := cluster.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer plane.Stop()
	var picked []*chart
	for _, path := range paths {
		c, err := pack(ctx, plane, path)
		if err == nil && !slices.ContainsFunc(picked, func(other *chart) bool { return other.name == c.name }) && isPlain(ctx, plane, c) {
			fmt.Fprintln(os.Stderr, "using the chart", c.name, c.version)
			if picked = append(picked, c); len(picked) == publicCharts {
				break
			}
		}
	}
	if len(picked) == 0 {
		return nil, fmt.Errorf("-charts: no chart in %s installs with its default values, without hooks and with Deployments as its only workloads", folder)
	}
	return picked, nil
}

func pack(ctx context.Context, plane *cluster.Cluster, path string) (*chart, error) {
	if !strings.HasSuffix(path, ".tgz") {
		dir, err := os.MkdirTemp(plane.Dir, "chart-")
		if err != nil {
			return nil, err
		}
		if _, err := plane.Helm(ctx, "package", path, "--destination", dir); err != nil {
			return nil, err
		}
		made, _ := filepath.Glob(filepath.Join(dir, "*.tgz")) // the pattern is sound
		path = made[0]
	}
	archive, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	loaded, err := helm.Load(archive)
	if err != nil {
		return nil, err
	}
	return &chart{loaded.Name, loaded.Version, archive}, nil
}

func isPlain(ctx context.Context, plane *cluster.Cluster, c *chart) bool {
	served, err := plane.Client.APIs.Since(ctx, time.Time{})
	if err != nil {
		return false
	}
	rendered, objects, err := render(release{name: c.name, namespace: "default", chart: c}, served.Version, served.Names)
	if err != nil || len(objects) == 0 || len(rendered.Hooks("pre-install"))+len(rendered.Hooks("post-install")) > 0 {
		return false
	}
	if slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool {
		kind, _, _ := unstructured.NestedString(obj.Object, "spec", "type")
		return !plainKind.MatchString(obj.GetKind()) || kind == "LoadBalancer"
	}) {
		return false
	}
	_, err = plane.Kubectl(ctx, rendered.Manifest(), "create", "--dry-run=server", "-f", "-")
	return err == nil
}

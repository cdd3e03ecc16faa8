// Package e2e installs the built image and both charts in a cluster with real
// Pods. `make e2e` runs it.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

const (
	own = cluster.Namespace
	// work holds the chart repository and the managed releases.
	work     = "wheelhouse-e2e"
	patience = 2 * time.Minute
)

var busybox = cmp.Or(os.Getenv("WHEELHOUSE_E2E_BUSYBOX"), "busybox:1.37")

// site is one installation in the cluster under test.
type site struct {
	*testing.T
	plane  *cluster.Cluster
	charts string
	// values are those of the installation.
	values string
}

// open connects to the cluster, which must be without wheelhouse, and leaves it so at the end.
func open(t *testing.T) *site {
	name := os.Getenv("WHEELHOUSE_E2E_CONTEXT")
	if name == "" {
		t.Skip("needs a cluster with real Pods; run make e2e")
	}
	ctrllog.SetLogger(logr.Discard())
	s := &site{T: t, plane: &cluster.Cluster{Dir: t.TempDir()}}
	root, err := parts.Root()
	s.must(err)
	s.charts, s.plane.Kubeconfig = filepath.Join(root, "charts"), filepath.Join(s.plane.Dir, "kubeconfig")
	kubeconfig, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	s.must(err)
	kubeconfig.CurrentContext = name
	s.must(clientcmd.WriteToFile(*kubeconfig, s.plane.Kubeconfig))
	config, err := kube.LoadConfig(s.plane.Kubeconfig)
	s.must(err)
	s.plane.Client, err = kube.NewClient(config, "test")
	s.must(err)

	found := s.kubectl("get --ignore-not-found -o name namespace/" + own + " namespace/" + work + " crd/shturvalserviceconfigs.ops.shturval.tech")
	if found != "" {
		t.Fatalf("the cluster already has %s; use one without wheelhouse", strings.Fields(found))
	}
	t.Cleanup(s.clear)
	s.kubectl("create namespace " + own)
	s.kubectl("create namespace " + work)
	return s
}

func (s *site) clear() {
	ctx := context.Background()
	try := func(args string) string {
		out, _ := s.plane.Kubectl(ctx, "", strings.Fields(args)...)
		return out
	}
	if s.Failed() {
		s.Log(try("get pods --all-namespaces -o wide"), try("get ssc -o wide"), try("get events --all-namespaces --field-selector type=Warning"),
			try("logs --namespace "+own+" --selector app.kubernetes.io/name=shturval-services --prefix --tail 12 --ignore-errors"))
	}
	for _, release := range []string{"shturval-services", "shturval-services-crds"} {
		_, _ = s.plane.Helm(ctx, "uninstall", release, "--namespace", own, "--ignore-not-found")
	}
	for object := range strings.FieldsSeq(try("get ssc,shturvalrepoconfigs -o name")) {
		try("patch " + object + ` --type merge --patch {"metadata":{"finalizers":null}}`)
	}
	try("delete crd shturvalserviceconfigs.ops.shturval.tech shturvalservicepatches.ops.shturval.tech shturvalrepoconfigs.ops.shturval.tech")
	try("delete namespace --timeout 2m " + own + " " + work)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) eventually(check func() error) {
	s.Helper()
	s.must(cluster.Eventually(s.Context(), patience, check))
}

// step runs one part of a story, and says how long it took.
func (s *site) step(name string, do func()) {
	s.Helper()
	began := time.Now()
	do()
	s.Logf("%s (%s)", name, time.Since(began).Round(time.Second))
}

func (s *site) kubectl(args string) string {
	s.Helper()
	out, err := s.plane.Kubectl(s.Context(), "", strings.Fields(args)...)
	s.must(err)
	return strings.TrimSpace(out)
}

func (s *site) helm(args ...string) string {
	s.Helper()
	out, err := s.plane.Helm(s.Context(), append(args, "--namespace", own)...)
	s.must(err)
	return out
}

func (s *site) apply(manifest string) {
	s.Helper()
	s.must(s.plane.Apply(s.Context(), manifest))
}

// overlay merges YAML documents into one line of JSON.
func (s *site) overlay(layers ...string) string {
	s.Helper()
	merged := map[string]any{}
	for _, text := range layers {
		layer, err := values.FromYAML([]byte(text))
		s.must(err)
		values.Overlay(merged, layer)
	}
	return string(values.Canonical(merged))
}

// install installs both charts with the Helm CLI. Only the waits are shortened.
func (s *site) install(settings string) {
	s.Helper()
	name, digest, _ := strings.Cut(os.Getenv("WHEELHOUSE_E2E_IMAGE"), "@")
	colon := strings.LastIndex(name, ":")
	if colon < 0 {
		s.Fatal("WHEELHOUSE_E2E_IMAGE must name an image with a tag")
	}
	s.values = s.overlay(fmt.Sprintf("image: {repository: %q, tag: %q, digest: %q}", name[:colon], name[colon+1:], digest),
		"operator: {flags: {self-update-cooldown: 2s, pending-timeout: 15s, ack-wait: 10s}}", settings)
	file := filepath.Join(s.TempDir(), "values.yaml")
	s.must(os.WriteFile(file, []byte(s.values), 0o600))
	s.helm("install", "shturval-services-crds", filepath.Join(s.charts, "shturval-services-crds"), "--set", "openvox.enabled=false")
	s.helm("install", "shturval-services", filepath.Join(s.charts, "shturval-services"), "--values", file, "--wait", "--timeout", patience.String())
}

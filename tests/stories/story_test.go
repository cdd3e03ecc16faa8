package stories

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// patience is how long a story waits for anything. It is no measure of speed.
var patience = 2 * time.Minute

var (
	app      = chartserver.App
	storyIDs atomic.Int32
	sharing  atomic.Bool
)

type files = chartserver.Files

// story is one test's corner of the cluster. Its id names its namespace and its
// repository. In every name and manifest that it is given, "@" stands for the id.
type story struct {
	*testing.T
	id         string
	repo       *chartserver.Server
	wheelhouse *cluster.Wheelhouse
}

// together begins a story on the shared installation.
func together(t *testing.T, charts ...chartserver.Chart) *story {
	t.Parallel()
	sharing.Store(true)
	w, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return begin(t, w, charts)
}

// alone begins a story on an installation of its own, which it may stop and break.
func alone(t *testing.T, layout cluster.Layout, charts ...chartserver.Chart) *story {
	if sharing.Load() {
		t.Fatal("the shared installation runs already; a test whose subtests begin with together must call t.Parallel itself")
	}
	w, err := plane.StartWheelhouse(t.Context(), layout)
	if w != nil {
		t.Cleanup(w.Kill)
	}
	if err != nil {
		t.Fatal(err)
	}
	return begin(t, w, charts)
}

// newPlane gives a story an empty control plane until it ends, for what would touch the other stories.
// Like alone, it must run before the stories that begin with together.
func newPlane(t *testing.T) (stop func()) {
	fresh, err := cluster.Start(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	before, stop := plane, sync.OnceFunc(fresh.Stop)
	plane = fresh
	t.Cleanup(func() {
		stop()
		plane = before
	})
	return stop
}

func begin(t *testing.T, w *cluster.Wheelhouse, charts []chartserver.Chart) *story {
	s := &story{T: t, id: fmt.Sprintf("s%03d", storyIDs.Add(1)), repo: chartserver.New(), wheelhouse: w}
	s.repo.Start()
	t.Cleanup(s.repo.Close)
	t.Cleanup(s.repo.CloseClientConnections)
	t.Cleanup(s.end)
	if len(charts) > 0 {
		s.publish(charts...)
		s.repoConfig("@", "url: "+s.repo.URL)
	}
	return s
}

// end shows the logs of a failed story, and lets go of its objects so that they keep nobody busy.
func (s *story) end() {
	if s.Failed() {
		var lines []string
		for line := range strings.Lines(s.wheelhouse.Logs()) {
			if strings.Contains(line, s.id) || strings.Contains(line, `"ERROR"`) {
				lines = append(lines, line)
			}
		}
		s.Logf("the log of %s:\n%s", s.id, strings.Join(lines[max(len(lines)-25, 0):], ""))
	}
	ctx := context.Background()
	for resource, patch := range map[schema.GroupVersionResource]string{
		serviceconfig.Resource:     `{"metadata":{"finalizers":null},"spec":{"deletionPolicy":"orphan"}}`,
		serviceconfig.RepoResource: `{"metadata":{"finalizers":null}}`,
	} {
		objects := plane.Client.Metadata.Resource(resource)
		list, err := objects.List(ctx, metav1.ListOptions{})
		for i := 0; err == nil && i < len(list.Items); i++ {
			if name := list.Items[i].Name; strings.HasPrefix(name, s.id) {
				_, _ = objects.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
				_ = objects.Delete(ctx, name, metav1.DeleteOptions{})
			}
		}
	}
}

func (s *story) fill(text string) string { return strings.ReplaceAll(text, "@", s.id) }

func (s *story) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// own gives a chart's files the story's id.
func (s *story) own(chart chartserver.Chart) chartserver.Chart {
	filled := files{}
	for name, content := range chart.Files {
		filled[name] = s.fill(content)
	}
	return chart.With(chart.Version, filled)
}

func (s *story) publish(charts ...chartserver.Chart) {
	for _, chart := range charts {
		s.repo.Publish(s.own(chart))
	}
}

func (s *story) apply(manifest string) {
	s.Helper()
	s.must(plane.Apply(s.Context(), s.fill(manifest)))
}

func (s *story) applyKind(kind, name string, specs ...string) {
	s.Helper()
	spec := map[string]any{}
	for _, text := range specs {
		layer, err := values.FromYAML([]byte(text))
		s.must(err)
		values.Overlay(spec, layer)
	}
	s.apply(fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: %s, metadata: {name: "%s"}, spec: %s}`, kind, name, values.Canonical(spec)))
}

// ssc applies a service config for version 1.0.0 of the chart "app", with the fields of spec on top.
func (s *story) ssc(name, spec string) {
	s.Helper()
	s.applyKind(api.KindServiceConfig, name, `{chart: app, version: 1.0.0, namespace: "@", reponame: "@"}`, spec)
}

func (s *story) ssp(name, target, spec string) {
	s.Helper()
	s.applyKind(api.KindServicePatch, name, `shturvalServiceConfigName: "`+target+`"`, spec)
}

func (s *story) repoConfig(name, spec string) {
	s.Helper()
	s.applyKind(api.KindRepoConfig, name, spec)
}

// running applies a service config and waits until it is ready.
func (s *story) running(name, spec string) *api.ShturvalServiceConfig {
	s.Helper()
	s.ssc(name, spec)
	return s.ready(name)
}

func (s *story) namespace(name string) {
	s.Helper()
	s.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: "` + name + `"}}`)
}

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "ClusterRole": "rbac.authorization.k8s.io/v1",
	"CRD": "apiextensions.k8s.io/v1", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
	"APIService": "apiregistration.k8s.io/v1", "HorizontalPodAutoscaler": "autoscaling/v2", "Widget": "@.example.test/v1",
	"Source": "wheelhouse.dev/v1alpha1",
	"SSC":    "ops.shturval.tech/v1beta2", "SSP": "ops.shturval.tech/v1beta2", "Repo": "ops.shturval.tech/v1beta2",
}

var longKinds = map[string]string{
	"CRD": "CustomResourceDefinition", "SSC": api.KindServiceConfig, "SSP": api.KindServicePatch, "Repo": api.KindRepoConfig,
}

// ref reads "Kind name" or "Kind namespace/name". The default namespace is the story's.
func (s *story) ref(object string) kube.Ref {
	kind, name, _ := strings.Cut(s.fill(object), " ")
	ref := kube.Ref{
		GroupVersionKind: schema.FromAPIVersionAndKind(s.fill(cmp.Or(apiVersions[kind], "v1")), cmp.Or(longKinds[kind], kind)),
		Namespace:        s.id, Name: name,
	}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		ref.Namespace, ref.Name = namespace, name
	}
	return ref
}

// find returns an object, or nil.
func (s *story) find(object string) *unstructured.Unstructured {
	s.Helper()
	obj, err := plane.Client.Read(s.Context(), s.ref(object))
	s.must(err)
	return obj
}

func (s *story) get(object string) *unstructured.Unstructured {
	s.Helper()
	obj := s.find(object)
	if obj == nil {
		s.Fatalf("%s does not exist", s.fill(object))
	}
	return obj
}

// patch applies a merge patch in YAML, or a JSON patch if it is a list.
func (s *story) patch(object, patch string, subresource ...string) {
	s.Helper()
	data, err := yaml.YAMLToJSON([]byte(s.fill(patch)))
	s.must(err)
	kind := types.MergePatchType
	if data[0] == '[' {
		kind = types.JSONPatchType
	}
	ref := s.ref(object)
	objects, err := plane.Client.For(s.Context(), ref)
	s.must(err)
	_, err = objects.Patch(s.Context(), ref.Name, kind, data, metav1.PatchOptions{FieldManager: "meddler"}, subresource...)
	s.must(err)
}

func (s *story) delete(object string) {
	s.Helper()
	ref, background := s.ref(object), metav1.DeletePropagationBackground
	objects, err := plane.Client.For(s.Context(), ref)
	s.must(err)
	s.must(objects.Delete(s.Context(), ref.Name, metav1.DeleteOptions{PropagationPolicy: &background}))
}

func (s *story) kubectl(args string) string {
	s.Helper()
	out, err := plane.Kubectl(s.Context(), "", strings.Fields(s.fill(args))...)
	s.must(err)
	return out
}

// helm runs the Helm CLI in the story's namespace.
func (s *story) helm(args string) string {
	s.Helper()
	out, err := plane.Helm(s.Context(), strings.Fields(s.fill("--namespace @ "+args))...)
	s.must(err)
	return out
}

func (s *story) helm4(args string) string {
	s.Helper()
	out, err := plane.Helm4(s.Context(), append(strings.Fields(s.fill(args)), "--namespace", s.id)...)
	s.must(err)
	return out
}

// packed writes a chart to a file, for the Helm CLI.
func (s *story) packed(chart chartserver.Chart) string {
	path := filepath.Join(s.TempDir(), "chart.tgz")
	s.must(os.WriteFile(path, s.own(chart).Archive(), 0o600))
	return path
}

// events are the reasons and messages of the Events about an object.
func (s *story) events(name string) string {
	s.Helper()
	var list corev1.EventList
	s.must(plane.Client.List(s.Context(), &list, client.MatchingFields{"involvedObject.name": s.fill(name)}))
	var all strings.Builder
	for _, e := range list.Items {
		fmt.Fprintf(&all, "%s %s: %s\n", e.Type, e.Reason, e.Message)
	}
	return all.String()
}

func (s *story) restart() {
	s.Helper()
	s.must(s.wheelhouse.Stop())
	s.must(s.wheelhouse.Start(s.Context()))
}

package compat

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	// namespace holds all that the tests install.
	namespace = "shop"
	// patience is how long a test waits for anything. It is no measure of speed.
	patience = 60 * time.Second
)

var (
	kindSSC        = api.GroupVersion.WithKind(api.KindServiceConfig)
	kindSSP        = api.GroupVersion.WithKind(api.KindServicePatch)
	kindRepo       = api.GroupVersion.WithKind(api.KindRepoConfig)
	kindConfig     = schema.FromAPIVersionAndKind("openvox.voxpupuli.org/v1alpha1", "Config")
	kindSecret     = schema.FromAPIVersionAndKind("v1", "Secret")
	kindConfigMap  = schema.FromAPIVersionAndKind("v1", "ConfigMap")
	kindService    = schema.FromAPIVersionAndKind("v1", "Service")
	kindAccount    = schema.FromAPIVersionAndKind("v1", "ServiceAccount")
	kindDeployment = schema.FromAPIVersionAndKind("apps/v1", "Deployment")
	kindSlice      = schema.FromAPIVersionAndKind("discovery.k8s.io/v1", "EndpointSlice")
)

// site is a control plane that begins with the released CRDs, and a repository named "charts".
type site struct {
	*testing.T
	plane *cluster.Cluster
}

func newSite(t *testing.T, released version, charts ...chartserver.Chart) site {
	plane, err := cluster.StartFrom(context.WithoutCancel(t.Context()), released.source)
	must(t, err)
	t.Cleanup(plane.Stop)
	repo := chartserver.New()
	repo.Publish(charts...)
	repo.Start()
	t.Cleanup(repo.Close)
	s := site{t, plane}
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}
---
{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: charts}, spec: {url: %q}}`, namespace, repo.URL))
	return s
}

// step runs a subtest on the site.
func (s site) step(name string, do func(site)) bool {
	return s.Run(name, func(t *testing.T) { do(site{t, s.plane}) })
}

// start applies a version's CRDs and rights, and starts its services.
func (s site) start(v version, layout cluster.Layout) *cluster.Wheelhouse {
	s.Helper()
	s.plane.Source, s.plane.Binary = v.source, v.binary
	must(s.T, s.plane.InstallCRDs(s.Context()))
	w, err := s.plane.StartWheelhouse(s.Context(), layout)
	must(s.T, err)
	s.Cleanup(func() {
		w.Kill()
		for line := range strings.Lines(w.Logs()) {
			if s.Failed() && (strings.Contains(line, `"ERROR"`) || strings.Contains(line, `"WARN"`)) {
				s.Logf("%s logged %s", v.binary, line)
			}
		}
	})
	return w
}

func (s site) eventually(check func() error) {
	s.Helper()
	must(s.T, cluster.Eventually(s.Context(), patience, check))
}

func (s site) apply(manifest string) {
	s.Helper()
	must(s.T, s.plane.Apply(s.Context(), "---\n"+manifest))
}

func (s site) applyFile(path string) {
	s.Helper()
	manifest, err := os.ReadFile(path)
	must(s.T, err)
	s.apply(string(manifest))
}

// named is an object to read or write. The client drops the namespace of a kind that has none.
func named(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// patch applies a merge patch in YAML.
func (s site) patch(kind schema.GroupVersionKind, name, patch string) {
	s.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	must(s.T, err)
	must(s.T, s.plane.Client.Patch(s.Context(), named(kind, name), client.RawPatch(types.MergePatchType, data)))
}

func (s site) delete(kind schema.GroupVersionKind, name string) {
	s.Helper()
	must(s.T, s.plane.Client.Delete(s.Context(), named(kind, name)))
}

// field is the value at a path, or "" if it or the object is missing.
func (s site) field(kind schema.GroupVersionKind, name string, path ...string) string {
	s.Helper()
	obj := named(kind, name)
	must(s.T, client.IgnoreNotFound(s.plane.Client.Get(s.Context(), client.ObjectKeyFromObject(obj), obj)))
	if value, found, _ := unstructured.NestedFieldNoCopy(obj.Object, path...); found {
		return fmt.Sprint(value)
	}
	return ""
}

// await waits until a field has a value.
func (s site) await(want string, kind schema.GroupVersionKind, name string, path ...string) {
	s.Helper()
	s.eventually(func() error {
		if got := s.field(kind, name, path...); got != want {
			return fmt.Errorf("%s of %s %s is %q, want %q", strings.Join(path, "."), kind.Kind, name, got, want)
		}
		return nil
	})
}

// awaitAny waits until a field has any value, and returns it.
func (s site) awaitAny(kind schema.GroupVersionKind, name string, path ...string) (value string) {
	s.Helper()
	s.eventually(func() error {
		if value = s.field(kind, name, path...); value == "" {
			return fmt.Errorf("%s %s has no %s", kind.Kind, name, strings.Join(path, "."))
		}
		return nil
	})
	return value
}

func (s site) ready(names ...string) {
	s.Helper()
	for _, name := range names {
		s.eventually(func() error {
			_, err := s.plane.Done(s.Context(), name)
			return err
		})
	}
}

// says waits until a condition of a service config has a reason, for its current spec.
func (s site) says(name, condition, reason string) {
	s.Helper()
	s.eventually(func() error {
		var ssc api.ShturvalServiceConfig
		must(s.T, s.plane.Client.Get(s.Context(), client.ObjectKey{Name: name}, &ssc))
		if c := meta.FindStatusCondition(ssc.Status.Conditions, condition); c == nil || c.Reason != reason || c.ObservedGeneration != ssc.Generation {
			return fmt.Errorf("%s of %s is %+v, want the reason %s", condition, name, c, reason)
		}
		return nil
	})
}

// revisions returns the newest Helm revision of each release.
func (s site) revisions() map[string]int {
	s.Helper()
	var records corev1.SecretList
	must(s.T, s.plane.Client.List(s.Context(), &records, client.InNamespace(namespace), client.MatchingLabels{"owner": "helm"}))
	newest := map[string]int{}
	for _, record := range records.Items {
		revision, err := strconv.Atoi(record.Labels["version"])
		must(s.T, err)
		newest[record.Labels["name"]] = max(newest[record.Labels["name"]], revision)
	}
	return newest
}

// atRevision waits until all work on the releases has ended, and checks their newest revision.
func (s site) atRevision(want int, names ...string) {
	s.Helper()
	s.ready(names...)
	s.settle(names...)
	for _, name := range names {
		if got := s.revisions()[name]; got != want {
			s.Errorf("release %s is at revision %d, want %d", name, got, want)
		}
	}
}

// awaitRead waits until the audit log shows that a service has read an object since a time.
func (s site) awaitRead(since time.Time, service, resource, name string) {
	s.Helper()
	s.eventually(func() error {
		if len(s.plane.Audit.Since(since, func(r cluster.Request) bool {
			return r.UserAgent == "wheelhouse-"+service && r.Verb == "get" && r.Object.Resource == resource && r.Object.Name == name && r.Response.Code == 200
		})) == 0 {
			return fmt.Errorf("%s has not read %s/%s", service, resource, name)
		}
		return nil
	})
}

// settle makes the executor look at service configs several times over. Its
// looks at one release follow one another, so all earlier work has then ended.
func (s site) settle(names ...string) {
	s.Helper()
	for range 4 {
		asked := time.Now()
		for _, name := range names {
			s.patch(kindSSC, name, fmt.Sprintf(`metadata: {annotations: {%s: "%d"}}`, api.AnnotationReconcile, asked.UnixNano()))
		}
		for _, name := range names {
			s.awaitRead(asked, "helm-executor", "shturvalserviceconfigs", name)
		}
	}
}

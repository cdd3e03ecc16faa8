package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// BenchmarkOpenVox creates 500 Configs, each with a CA and a policy that reads
// a Secret, and then edits 100 of them, one right after the other. The watcher,
// config-renderer and NATS are separate processes.
func BenchmarkOpenVox(b *testing.B) {
	w, err := plane.StartWheelhouse(b.Context(), cluster.Layout{Serve: []string{"watcher", "config-renderer"}})
	if err != nil {
		b.Fatal(err)
	}
	defer w.Kill()
	for _, namespaces := range []int{20, 1} {
		b.Run(fmt.Sprint("namespaces=", namespaces), func(b *testing.B) {
			for b.Loop() {
				fleet{b, fmt.Sprint("bench", storyIDs.Add(1), "-"), namespaces}.measure()
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

const fleetSize, fleetEdits = 500, 100

// fleet spreads numbered Configs over namespaces.
type fleet struct {
	*testing.B
	prefix     string
	namespaces int
}

func (f fleet) namespace(i int) string { return fmt.Sprint(f.prefix, i%f.namespaces) }

func (f fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// apply applies a manifest count times, with "#" for the number and "@" for its namespace.
func (f fleet) apply(count int, manifest string) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			return plane.Apply(f.Context(), strings.NewReplacer("#", fmt.Sprint(i), "@", f.namespace(i)).Replace(manifest))
		})
	}
	f.must(group.Wait())
}

func (f fleet) measure() {
	f.apply(f.namespaces, "{apiVersion: v1, kind: Namespace, metadata: {name: '@'}}\n"+voxCreds(voxPassword))
	f.apply(fleetSize, vox("CertificateAuthority ca#", "")+vox("SigningPolicy p#", "certificateAuthorityRef: ca#, "+voxPSK))

	statuses, err := plane.Client.Dynamic.Resource(openvox.Resource("Config")).Watch(f.Context(), metav1.ListOptions{ResourceVersion: "0"})
	f.must(err)
	running := make(chan error, 1)
	go func() {
		seen := map[string]bool{}
		running <- awaitEvent(statuses, func(obj *unstructured.Unstructured) bool {
			if phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase"); phase == "Running" && strings.HasPrefix(obj.GetNamespace(), f.prefix) {
				seen[obj.GetName()] = true
			}
			return len(seen) == fleetSize
		})
	}()
	began := time.Now()
	f.apply(fleetSize, vox("Config c#", "authorityRef: ca#, puppetdb: {serverUrls: ['https://db']}"))
	f.must(<-running)
	f.ReportMetric(time.Since(began).Seconds(), "s/500-configs")
	// This edit queues behind any work that is left.
	f.edit(fleetEdits)
	f.ReportMetric(time.Since(began).Seconds(), "s/until-idle")

	var took []float64
	for i := range fleetEdits {
		took = append(took, f.edit(i).Seconds()*1000)
	}
	slices.Sort(took)
	f.ReportMetric(took[fleetEdits/2], "ms/edit-median")
	f.ReportMetric(took[fleetEdits*95/100], "ms/edit-p95")
	f.ReportMetric(took[fleetEdits-1], "ms/edit-max")
}

// edit changes a Config, and returns how long its ConfigMap took to follow.
func (f fleet) edit(i int) time.Duration {
	name := fmt.Sprint("c", i)
	files, err := plane.Client.Dynamic.Resource(kube.ConfigMaps).Namespace(f.namespace(i)).
		Watch(f.Context(), metav1.ListOptions{ResourceVersion: "0", FieldSelector: "metadata.name=" + name + "-config"})
	f.must(err)
	began := time.Now()
	_, err = plane.Client.Dynamic.Resource(openvox.Resource("Config")).Namespace(f.namespace(i)).
		Patch(f.Context(), name, types.MergePatchType, []byte(`{"spec":{"puppet":{"environmentTimeout":"5m"}}}`), metav1.PatchOptions{})
	f.must(err)
	f.must(awaitEvent(files, func(obj *unstructured.Unstructured) bool {
		conf, _, _ := unstructured.NestedString(obj.Object, "data", "puppet.conf")
		return strings.Contains(conf, "environment_timeout = 5m")
	}))
	return time.Since(began)
}

// awaitEvent reads a watch until done holds for one of its objects, and stops it.
func awaitEvent(w watch.Interface, done func(*unstructured.Unstructured) bool) error {
	defer w.Stop()
	defer time.AfterFunc(patience, w.Stop).Stop()
	for event := range w.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		if obj, ok := event.Object.(*unstructured.Unstructured); ok && done(obj) {
			return nil
		}
	}
	return fmt.Errorf("the watch ended, or %s passed", patience)
}

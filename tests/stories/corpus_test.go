package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// changesTheCluster matches the kinds through which one chart would affect another.
var changesTheCluster = regexp.MustCompile(`(?m)^kind: "?(CustomResourceDefinition|APIService|\w+WebhookConfiguration)`)

// TestCorpus takes every chart in a folder through its life, and compares its manifest with the Helm CLI's.
func TestCorpus(t *testing.T) {
	folder := os.Getenv("WHEELHOUSE_CHARTS")
	if folder == "" {
		t.Skip("it needs a folder of charts: make corpus CHARTS=DIR")
	}
	charts, err := chartserver.Find(folder)
	if err != nil || len(charts) == 0 {
		t.Fatalf("no chart in %s: %v", folder, err)
	}
	var mu sync.Mutex
	var passed int
	var leftOut []string
	t.Cleanup(func() {
		slices.Sort(leftOut)
		fmt.Printf("%d of %d charts passed. %d are left out, because the Helm CLI cannot install them:\n%s",
			passed, len(charts), len(leftOut), strings.Join(leftOut, ""))
	})

	var cluster sync.RWMutex
	for _, path := range charts {
		name := strings.TrimSuffix(filepath.Base(path), ".tgz")
		t.Run(name, func(t *testing.T) {
			c := &corpusChart{story: together(t), path: path}
			refusal := c.pack()
			if refusal == nil {
				lock := cluster.RLocker()
				if c.rendered = c.template(); changesTheCluster.MatchString(c.rendered) {
					lock = &cluster
				}
				lock.Lock()
				defer lock.Unlock()
				refusal = c.live()
			}
			mu.Lock()
			defer mu.Unlock()
			if refusal != nil {
				_, cause, _ := strings.Cut(refusal.Error(), "Error: ")
				leftOut = append(leftOut, fmt.Sprintf("  %s: %.250s\n", name, kube.Printable(cause)))
				t.Skip(refusal)
			}
			passed++
		})
	}
}

type corpusChart struct {
	*story
	path, name, version string
	rendered            string
	defaults            map[string]any
}

func (c *corpusChart) tryHelm(args ...string) (string, error) {
	return plane.Helm(c.Context(), append([]string{"--namespace", c.id}, args...)...)
}

// pack publishes the chart. It returns the Helm CLI's error if that refuses it.
func (c *corpusChart) pack() error {
	if !strings.HasSuffix(c.path, ".tgz") {
		dir := c.TempDir()
		if _, err := c.tryHelm("package", c.path, "--destination", dir); err != nil {
			return err
		}
		packed, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
		c.path = packed[0]
	}
	show := func(what string) (map[string]any, error) {
		out, err := c.tryHelm("show", what, c.path)
		if err != nil {
			return nil, err
		}
		return values.FromYAML([]byte(out))
	}
	metadata, err := show("chart")
	if err != nil {
		return err
	}
	c.name, c.version = fmt.Sprint(metadata["name"]), fmt.Sprint(metadata["version"])
	if c.defaults, err = show("values"); err != nil {
		return err
	}
	archive, err := os.ReadFile(c.path)
	c.must(err)
	c.repo.PublishArchive(c.name, c.version, archive)
	return nil
}

// template renders without the cluster. A chart that needs it gives nothing.
func (c *corpusChart) template() string {
	out, _ := c.tryHelm("template", c.id, c.path, "--include-crds", "--kube-version", "1.34.0")
	return out
}

// live returns the Helm CLI's error if neither it nor wheelhouse can install the chart.
func (c *corpusChart) live() error {
	defer c.removeCRDs()
	spec := fmt.Sprintf("chart: %s\nversion: %q\n", c.name, c.version)
	c.repoConfig("@", "url: "+c.repo.URL)
	c.ssc("@", spec)
	var ssc *api.ShturvalServiceConfig
	var failure error
	c.eventually(func() error {
		ssc, failure = plane.Done(c.Context(), c.id)
		if install := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionInstall); install != nil && install.Reason == api.ReasonErrorInstallService {
			return nil
		}
		return failure
	})

	var ours string
	if failure == nil {
		ours = c.helm("get manifest @")
		c.changeAndRepair(spec, kube.ParseInventory(ssc.Status.Inventory))
	}
	c.delete("SSC @")
	c.goes("SSC @")
	c.historyIs("@", "")
	for _, ref := range kube.ParseInventory(ssc.Status.Inventory) {
		left, err := plane.Client.Read(c.Context(), ref)
		c.must(err)
		if left != nil && ref.GroupKind() != kube.CRDKind && ref.GroupKind() != kube.NamespaceKind && left.GetAnnotations()["helm.sh/resource-policy"] != "keep" {
			c.Fatalf("%s was left behind", ref)
		}
	}
	c.removeCRDs()

	_, refusal := c.tryHelm("install", c.id, c.path, "--create-namespace", "--timeout", "1m")
	defer func() { _, _ = c.tryHelm("uninstall", c.id, "--no-hooks") }()
	switch {
	case refusal != nil && failure != nil:
		return refusal
	case refusal != nil:
		c.Fatalf("wheelhouse installs the chart, and the Helm CLI does not: %v", refusal)
	case failure != nil:
		c.Fatalf("the Helm CLI installs the chart, and wheelhouse does not: %v", failure)
	}
	c.compareManifests(ours, c.helm("get manifest @"))
	return nil
}

// harmlessKey names a map of the chart's values that takes any entry.
func (c *corpusChart) harmlessKey() string {
	change := "global"
	for _, key := range []string{"commonLabels", "podLabels", "podAnnotations"} {
		if _, ok := c.defaults[key].(map[string]any); ok {
			change = key
		}
	}
	return change
}

func (c *corpusChart) changeAndRepair(spec string, inventory []kube.Ref) {
	change := c.harmlessKey()
	c.exposeAPI()
	plan := c.upgradesAsPlanned("@", sscFile("@", spec+"customvalues: {"+change+": {corpus: changed}}"))
	c.Logf("the plan's %d changes came true", len(plan.Objects))
	c.historyIs("@", "1:superseded 2:deployed")

	// The last of the manifest that is no Job: a workload, or what comes after one.
	for _, ref := range slices.Backward(inventory) {
		if ref.Kind == "Job" {
			continue
		}
		objects, err := plane.Client.For(c.Context(), ref)
		c.must(err)
		old, err := plane.Client.Read(c.Context(), ref)
		c.must(err)
		c.must(objects.Delete(c.Context(), ref.Name, metav1.DeleteOptions{}))
		c.eventually(func() error {
			if now, err := plane.Client.Read(c.Context(), ref); now == nil || now.GetUID() == old.GetUID() {
				return fmt.Errorf("%s has not come back: %w", ref, err)
			}
			return nil
		})
		break
	}
	c.settled("@")
	c.ready("@")
	c.quietly("@")
	c.says("SSC @", "Sync", "InSync")
}

// compareManifests allows a line to differ only if its key does between two renders of the Helm CLI's own.
func (c *corpusChart) compareManifests(ours, theirs string) {
	if ours == theirs {
		return
	}
	differing := func(a, b string) (keys []string) {
		left, right := strings.Split(a, "\n"), strings.Split(b, "\n")
		if len(left) != len(right) {
			c.Fatalf("the manifests have %d and %d lines", len(left), len(right))
		}
		for i := range left {
			if key, _, _ := strings.Cut(left[i], ":"); left[i] != right[i] {
				keys = append(keys, key)
			}
		}
		return keys
	}
	random := differing(c.rendered, c.template())
	for _, key := range differing(ours, theirs) {
		if !slices.Contains(random, key) {
			c.Fatalf("the manifests differ at %q", key)
		}
	}
	c.Logf("equal apart from the random %q", slices.Compact(random))
}

// removeCRDs clears what neither tool deletes, so that each install starts from nothing.
func (c *corpusChart) removeCRDs() {
	objects, _ := kube.Decode(c.rendered)
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() == kube.CRDKind {
			// One that Helm's uninstall has deleted may go at any moment.
			c.must(client.IgnoreNotFound(plane.Client.Metadata.Resource(kube.CRDs).Delete(c.Context(), obj.GetName(), metav1.DeleteOptions{})))
			defer c.goes("CRD " + obj.GetName())
		}
	}
}

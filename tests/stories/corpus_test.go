package stories

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// changesTheCluster matches the kinds through which one chart would affect another.
var changesTheCluster = regexp.MustCompile(`(?m)^kind: "?(CustomResourceDefinition|APIService|\w+WebhookConfiguration)`)

// blankEnd matches the empty lines at the end of a document, of which the versions of Helm 4 keep more or fewer.
var blankEnd = regexp.MustCompile(`\s*\n---\n`)

// byTheServer matches the refusal of a write, as opposed to a failed render. Helm's merges can cause one where wheelhouse's do not.
var byTheServer = regexp.MustCompile(`cannot patch|server-side apply failed|failed to create typed patch|conflict occurred`)

// noAPIServer lets an APIService count as healthy, since no simulated Pod can answer for it.
const noAPIServer = `healthChecks: [{apiVersion: apiregistration.k8s.io/v1, kind: APIService, current: "true"}]` + "\n"

// TestCorpus takes every chart in a folder through its life under each Helm, and compares its manifests with that Helm's CLI.
func TestCorpus(t *testing.T) {
	folder := os.Getenv("WHEELHOUSE_CHARTS")
	if folder == "" {
		t.Skip("it needs a folder of charts: make corpus CHARTS=DIR")
	}
	charts, err := readCorpus(folder, t.TempDir())
	if err != nil || len(charts) == 0 {
		t.Fatalf("no chart in %s: %v", folder, err)
	}
	var cluster sync.RWMutex
	for _, version := range []api.HelmVersion{api.Helm3, api.Helm4} {
		var mu sync.Mutex
		var passed, upgraded int
		var refusals []string
		t.Cleanup(func() {
			if passed+len(refusals) == 0 {
				return
			}
			slices.Sort(refusals)
			fmt.Printf("Helm %d: %d of %d charts passed, %d of them after an upgrade from an older version. Its CLI refuses these:\n%s",
				version, passed, len(charts), upgraded, strings.Join(refusals, ""))
		})
		for _, versions := range charts {
			newest := versions[len(versions)-1]
			t.Run(fmt.Sprintf("helm%d/%s", version, newest.title), func(t *testing.T) {
				c := &corpusChart{story: together(t), packedChart: newest, helmVersion: version}
				lock := cluster.RLocker()
				if c.rendered = c.template(newest); changesTheCluster.MatchString(c.rendered) {
					lock = &cluster
				}
				lock.Lock()
				defer lock.Unlock()
				// A chart that neither tool can upgrade is still installed afresh.
				for from := max(len(versions)-2, 0); from < len(versions); from++ {
					deployed := c.live(versions[from:])
					mu.Lock()
					if refusals, c.refusals = append(refusals, c.refusals...), nil; deployed {
						passed, upgraded = passed+1, upgraded+len(versions[from:])-1
					}
					if mu.Unlock(); deployed {
						return
					}
				}
				t.Skip("the Helm CLI cannot install it")
			})
		}
	}
}

// corpusChart is one chart under one Helm.
type corpusChart struct {
	*story
	packedChart
	helmVersion api.HelmVersion
	rendered    string
	exposed     sync.Once
	// editRefused is why wheelhouse would not change a value, if it would not.
	editRefused string
	// refusals are the CLI's, one line each.
	refusals []string
}

func (c *corpusChart) noteRefusal(what string, refusal error) {
	_, cause, _ := strings.Cut(refusal.Error(), "Error: ")
	c.refusals = append(c.refusals, fmt.Sprintf("  %s, %s: %.200s\n", c.title, what, kube.Printable(cause)))
}

func (c *corpusChart) tryHelm(args ...string) (string, error) {
	run := plane.Helm
	if c.helmVersion == api.Helm4 {
		run = plane.Helm4
	}
	return run(c.Context(), append([]string{"--namespace", c.id}, args...)...)
}

// template renders without the cluster. A chart that needs it gives nothing.
func (c *corpusChart) template(chart packedChart) string {
	out, _ := c.tryHelm("template", c.id, chart.path, "--include-crds", "--kube-version", "1.34.0")
	return out
}

// manifest is that of the newest revision, with its hooks.
func (c *corpusChart) manifest() string {
	history, err := storage.Store{Target: plane.Client.AsTarget(), Release: api.ReleaseReference{Name: c.id, Namespace: c.id}}.History(c.Context())
	c.must(err)
	payload, err := base64.StdEncoding.DecodeString(c.field(fmt.Sprintf("Secret sh.helm.release.v1.@.v%d", history.Last().Revision), "data.release"))
	c.must(err)
	record, err := helm.Decode(payload)
	c.must(err)
	if record.HelmVersion() != c.helmVersion {
		c.Fatalf("the record is one of Helm %d", record.HelmVersion())
	}
	text := record.Manifest()
	for _, hook := range record.AllHooks() {
		text += "---\n" + hook.Manifest() + "\n"
	}
	return blankEnd.ReplaceAllString(text+"---\n", "\n---\n")
}

// live takes the chart through some versions, first with wheelhouse and then
// with the CLI, and reports whether both deployed them all.
func (c *corpusChart) live(versions []packedChart) bool {
	// These come well before the renders that they are compared with, so that the time differs too.
	early := []string{c.rendered}
	if len(versions) > 1 {
		early = []string{c.template(versions[0]), c.rendered}
	}
	ours, failure := c.underWheelhouse(versions)
	c.removeCRDs()
	defer c.removeCRDs()
	defer func() { _, _ = c.tryHelm("uninstall", c.id, "--no-hooks") }()
	for i, chart := range versions {
		_, refusal := c.tryHelm("upgrade", "--install", c.id, chart.path, "--create-namespace", "--timeout", "1m")
		switch step := []string{"the install of ", "the upgrade to "}[i] + chart.version; {
		case refusal != nil && i == len(ours):
			c.noteRefusal(step+", as wheelhouse does", refusal)
			return false
		case refusal != nil && byTheServer.MatchString(refusal.Error()):
			c.noteRefusal(step+", which wheelhouse deploys", refusal)
			return false
		case refusal != nil:
			c.Fatalf("wheelhouse deploys %s, and the Helm CLI does not: %v", chart.version, refusal)
		case i == len(ours):
			c.Fatalf("the Helm CLI deploys %s, and wheelhouse does not: %v", chart.version, failure)
		}
		c.compareManifests(chart, ours[i], c.manifest(), early[i])
	}
	if c.editRefused != "" {
		_, refusal := c.tryHelm("upgrade", c.id, c.path, "--set", c.harmlessKey+".corpus=changed", "--timeout", "1m")
		if refusal == nil || !byTheServer.MatchString(refusal.Error()) && !strings.Contains(refusal.Error(), "execution error") {
			c.Fatalf("the Helm CLI gives %v for a change of %s, and wheelhouse refuses it: %s", refusal, c.harmlessKey, c.editRefused)
		}
		c.noteRefusal("a change of "+c.harmlessKey+", as wheelhouse does", refusal)
	}
	return true
}

// underWheelhouse returns the manifest of each version that it could deploy, and leaves nothing behind.
func (c *corpusChart) underWheelhouse(versions []packedChart) (manifests []string, failure error) {
	for _, chart := range versions {
		chart.publish(c.story)
	}
	c.repoConfig("@", "url: "+c.repo.URL)
	var ssc *api.ShturvalServiceConfig
	var spec string
	for _, chart := range versions {
		// The CLI asks nobody before it drops a claim.
		spec = fmt.Sprintf("chart: %s\nversion: %q\nhelmVersion: %d\ndataLoss: allow\n", chart.name, chart.version, c.helmVersion) + noAPIServer
		c.ssc("@", spec)
		c.eventually(func() error {
			ssc, failure = plane.Done(c.Context(), c.id)
			if install := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionInstall); install != nil && install.ObservedGeneration == ssc.Generation &&
				(install.Reason == api.ReasonErrorInstallService || install.Reason == api.ReasonErrorUpdateService) {
				return nil
			}
			return failure
		})
		if failure != nil {
			break
		}
		manifests = append(manifests, c.manifest())
	}
	if failure == nil {
		c.changeAndRepair(spec, ssc)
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
	return manifests, failure
}

func (c *corpusChart) changeAndRepair(spec string, ssc *api.ShturvalServiceConfig) {
	change, inventory := c.harmlessKey, kube.ParseInventory(ssc.Status.Inventory)
	c.exposed.Do(c.exposeAPI)
	edit := sscFile("@", spec+"customvalues: {"+change+": {corpus: changed}}")
	cmd := c.command("plan -o json -f -" + viaAPI)
	cmd.Stdin = strings.NewReader(c.fill(edit))
	out, _ := cmd.CombinedOutput() // the exit code repeats what the plan says
	plan := answer{story: c.story, out: string(out)}.plan()
	if c.editRefused = plan.Refusal; plan.Refusal == "" {
		c.comesTrue("@", edit, plan)
		c.Logf("the plan's %d changes came true", len(plan.Objects))
		c.has("SSC @", "status.helmRevision", fmt.Sprint(ssc.Status.HelmRevision+1))
	}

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
func (c *corpusChart) compareManifests(chart packedChart, ours, theirs, early string) {
	if ours == theirs {
		return
	}
	differing := func(a, b string) (keys []string) {
		left, right := strings.Split(a, "\n"), strings.Split(b, "\n")
		if len(left) != len(right) {
			c.Fatalf("the manifests of %s have %d and %d lines:\n%.2000s", chart.version, len(left), len(right), diff.Diff(left, right))
		}
		for i := range left {
			key, _, hasKey := strings.Cut(left[i], ":")
			if !hasKey && i > 0 {
				key, _, _ = strings.Cut(left[i-1], ":") // it is a block, such as a Secret's file
			}
			if left[i] != right[i] {
				keys = append(keys, key)
			}
		}
		return keys
	}
	random := differing(early, c.template(chart))
	for _, key := range differing(ours, theirs) {
		if !slices.Contains(random, key) {
			c.Fatalf("the manifests of %s differ at %q", chart.version, key)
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

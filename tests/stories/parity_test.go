package stories

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// seedsPerChart share one release, since starting the Helm CLI costs more than an object does.
const seedsPerChart = 25

// TestParity gives generated charts and edits to wheelhouse and to the Helm
// CLIs, and compares the live objects after each step.
func TestParity(t *testing.T) {
	seeds, start := os.Getenv("WHEELHOUSE_PARITY_SEEDS"), func(t *testing.T) *story { return together(t) }
	if seeds == "" {
		t.Parallel()
		seeds = "1-16"
	} else {
		// Controllers and health take a large part of a long run's CPU, and write nothing that is compared.
		newPlane(t)
		plane.StopControllers()
		w := alone(t, cluster.Layout{Serve: []string{"watcher", "patch-merger", "helm-executor"}, Flags: []string{"--take-over-quiet=0"}}).wheelhouse
		start = func(t *testing.T) *story {
			t.Parallel()
			return begin(t, w, nil)
		}
	}
	from, to, isRange := strings.Cut(seeds, "-")
	first, err1 := strconv.Atoi(from)
	last, err2 := strconv.Atoi(to)
	if !isRange {
		last, err2 = first, nil
	}
	if errors.Join(err1, err2) != nil || last < first {
		t.Fatalf("the seeds are %q; give one number, or a range such as 1-1000", seeds)
	}
	if err := plane.Apply(t.Context(), gadgetCRD); err != nil {
		t.Fatal(err)
	}
	counts := &tally{used: map[string]int{}}
	t.Cleanup(func() { t.Logf("seeds %s: %s", seeds, counts) })

	// With an odd seed the CLI installs the release, and wheelhouse takes it over.
	var byOrigin [2][]int
	for seed := first; seed <= last; seed++ {
		byOrigin[seed%2] = append(byOrigin[seed%2], seed)
	}
	for origin, all := range byOrigin {
		for batch := range slices.Chunk(all, seedsPerChart) {
			for _, version := range []int{3, 4} {
				t.Run(fmt.Sprintf("helm%d/from-%d", version, batch[0]), func(t *testing.T) {
					c := &comparison{version: version, takesOver: origin == 1, tally: counts}
					for _, seed := range batch {
						for _, o := range generate(seed, version) {
							c.objects = append(c.objects, &compared{sample: o})
						}
					}
					t.Cleanup(c.freeNodePorts)
					c.story = start(t)
					c.run()
				})
			}
		}
	}
}

// tally counts over a whole run.
type tally struct {
	mu       sync.Mutex
	compared int
	used     map[string]int
}

func (t *tally) add(compared int, exceptions ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.compared += compared
	for _, name := range exceptions {
		t.used[name]++
	}
}

func (t *tally) String() string {
	text := fmt.Sprintf("%d comparisons of an object. How many needed each exception:", t.compared)
	for _, e := range exceptions {
		text += fmt.Sprintf("\n%6d  %s", t.used[e.name], e.name)
	}
	return text
}

// comparison is one chart under one version of Helm. Wheelhouse has the story's namespace, and the CLI another.
type comparison struct {
	*story
	version   int
	takesOver bool
	objects   []*compared
	tally     *tally
	archive   string
}

// compared is an object with what has become of it so far.
type compared struct {
	*sample
	// rendered is what the CLI made of the template at each step, or nil.
	rendered []map[string]any
	// reinstalled is true once the CLI has refused an upgrade of the object, and has had to create it anew.
	reinstalled bool
	failed      bool
}

const cliNamespace = "@-cli"

func (c *comparison) run() {
	chart, defaults := chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{}}, map[string]any{}
	// A release must not be empty.
	chart.Files["templates/account.yaml"] = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: app}\n"
	for _, o := range c.objects {
		chart.Files["templates/"+o.name+".yaml"], defaults[o.name] = o.template, o.defaults
	}
	chart.Files["values.yaml"] = jsonOf(defaults)
	c.archive = c.packed(chart)
	c.publish(chart)
	c.repoConfig("@", "url: "+c.repo.URL)
	c.namespace("@-fresh")
	c.eventually(func() error { _, err := c.resource(shapes[len(shapes)-1], "@"); return err })

	for step := range paritySteps {
		for _, o := range c.objects {
			c.meddle(o, "@", o.additions[step])
			c.meddle(o, cliNamespace, o.additions[step])
		}
		c.giveToCLI(step)
		if step == 0 && c.takesOver {
			_, err := c.upgrade("@", step)
			c.must(err)
		}
		c.giveToWheelhouse(step)
		c.awaitWheelhouse(step)
		c.compareAll(step)
	}
}

func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // it came from JSON or YAML
	}
	return string(data)
}

// values leave out the objects that have failed, so that the others are still compared.
func (c *comparison) values(step int) string {
	// The step makes a revision even if no other value changes.
	values := map[string]any{"step": step}
	for _, o := range c.objects {
		if values[o.name] = o.values[step]; o.failed {
			values[o.name] = map[string]any{"enabled": false}
		}
	}
	return jsonOf(values)
}

func (c *comparison) giveToWheelhouse(step int) {
	if step > 0 {
		c.patch("SSC @", `[{op: replace, path: /spec/customvalues, value: `+c.values(step)+`}]`)
		return
	}
	c.apply(fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: %s, metadata: {name: "@"},
  spec: {chart: app, version: 1.0.0, namespace: "@", reponame: "@", helmVersion: %d, customvalues: %s}}`, api.KindServiceConfig, c.version, c.values(step)))
}

// awaitWheelhouse does not wait for health, since no load balancer gets an address here.
func (c *comparison) awaitWheelhouse(step int) {
	deployed := func() bool { return strings.HasSuffix(c.history("@"), fmt.Sprint(step+1, ":deployed")) }
	c.eventually(func() error {
		ssc, err := serviceconfig.Get(c.Context(), plane.Client, c.id)
		c.must(err)
		install := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionInstall)
		if install == nil || install.ObservedGeneration != ssc.Generation {
			return errors.New("wheelhouse has not begun")
		}
		if named := c.named(install.Message); len(named) > 0 && install.Status == metav1.ConditionFalse {
			c.Fatalf("wheelhouse refuses step %d: %s\n%s", step, install.Message, named[0].describe())
		}
		if install.Status != metav1.ConditionTrue || !deployed() {
			return fmt.Errorf("at step %d the history is %q: %s", step, c.history("@"), install.Message)
		}
		return nil
	})
}

var objectName = regexp.MustCompile(`seed\d+x\d`)

func (c *comparison) named(text string) []*compared {
	names := objectName.FindAllString(text, -1)
	return slices.DeleteFunc(slices.Clone(c.objects), func(o *compared) bool { return !slices.Contains(names, o.name) })
}

// upgrade runs the CLI, and returns the manifest.
func (c *comparison) upgrade(namespace string, step int) (string, error) {
	valuesFile := filepath.Join(c.TempDir(), "values.json")
	c.must(os.WriteFile(valuesFile, []byte(c.values(step)), 0o600))
	run, args := plane.Helm, []string{"upgrade", "--install", c.id, c.archive, "--namespace", c.fill(namespace), "--create-namespace",
		"--values", valuesFile, "--output", "json", "--disable-openapi-validation", "--qps", "1000"}
	if c.version == 4 {
		run, args = plane.Helm4, append(args, "--force-conflicts")
	} else {
		args = append(args, "--debug") // only its log names the object whose patch could not be made
	}
	out, err := run(c.Context(), args...)
	var release struct{ Manifest string }
	if err == nil {
		err = json.Unmarshal([]byte(out), &release)
	}
	return release.Manifest, err
}

var loggedRefusal = regexp.MustCompile(`error updating the resource "\w+":\s+.*`)

// refusalsIn splits the CLI's output into what it says of each object.
func refusalsIn(output string) []string {
	if logged := loggedRefusal.FindAllString(output, -1); logged != nil {
		return logged
	}
	_, last, _ := strings.Cut(output, "Error: ")
	return strings.Split(last, " && ")
}

// giveToCLI deletes each object whose upgrade the CLI refuses, and tries again.
// What wheelhouse has upgraded is then compared with a fresh install.
func (c *comparison) giveToCLI(step int) {
	refusals := map[*compared]string{}
	manifest, err := c.upgrade(cliNamespace, step)
	for ; err != nil; manifest, err = c.upgrade(cliNamespace, step) {
		progress := false
		for _, refusal := range refusalsIn(err.Error()) {
			for _, o := range c.named(refusal) {
				if o.failed {
					continue
				}
				gone := c.in(o.shape, cliNamespace).Delete(c.Context(), o.name, metav1.DeleteOptions{})
				if o.failed = gone != nil; o.failed {
					c.Errorf("Helm %d cannot create %s at step %d: %s\n%s", c.version, o.name, step, refusal, o.describe())
				}
				refusals[o], o.reinstalled, progress = refusal, true, true
			}
		}
		if !progress {
			c.Fatal(err)
		}
	}
	objects, err := kube.Decode(manifest)
	c.must(err)
	rendered := map[string]map[string]any{}
	for _, obj := range objects {
		rendered[obj.GetName()] = obj.Object
	}
	for _, o := range c.objects {
		if o.rendered = append(o.rendered, rendered[o.name]); refusals[o] != "" && !o.failed {
			c.judge(step, o, []difference{{refusal: refusals[o]}})
		}
	}
}

func (c *comparison) resource(of shape, namespace string) (dynamic.ResourceInterface, error) {
	return plane.Client.For(context.Background(), kube.Ref{GroupVersionKind: schema.FromAPIVersionAndKind(of.apiVersion, of.kind), Namespace: c.fill(namespace)})
}

func (c *comparison) in(of shape, namespace string) dynamic.ResourceInterface {
	objects, err := c.resource(of, namespace)
	c.must(err)
	return objects
}

// freeNodePorts keeps a long run from using them up.
func (c *comparison) freeNodePorts() {
	for _, namespace := range []string{"@", cliNamespace} {
		if c.story != nil {
			_ = c.in(shape{apiVersion: "v1", kind: "Service"}, namespace).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})
		}
	}
}

func (c *comparison) meddle(o *compared, namespace string, names []string) {
	if len(names) == 0 || o.failed || o.rendered[len(o.rendered)-1] == nil {
		return
	}
	objects := c.in(o.shape, namespace)
	c.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		obj, err := objects.Get(c.Context(), o.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		before := jsonOf(obj)
		for _, a := range additions {
			if slices.Contains(names, a.name) && (a.kinds == "" || strings.Contains(a.kinds, o.kind)) {
				addTheirs(obj.Object, a.in, a.item)
			}
		}
		if jsonOf(obj) != before {
			_, err = objects.Update(c.Context(), obj, metav1.UpdateOptions{FieldManager: "meddler"})
		}
		return err
	}))
}

func addTheirs(obj map[string]any, path string, item map[string]any) {
	parent, _ := dig(obj, filepath.Dir(path)).(map[string]any)
	key := filepath.Base(path)
	switch there := dig(obj, path).(type) {
	case map[string]any:
		there[theirs] = "YWJj"
	case []any:
		if dig(there, theirs) == nil {
			parent[key] = append(there, item)
		}
	case nil:
		if parent != nil && item != nil {
			parent[key] = []any{item}
		} else if parent != nil {
			parent[key] = map[string]any{theirs: "YWJj"}
		}
	}
}

func (c *comparison) compareAll(step int) {
	list := func(namespace string) map[string]map[string]any {
		found := map[string]map[string]any{}
		for _, of := range shapes {
			all, err := c.in(of, namespace).List(c.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=Helm"})
			c.must(err)
			for _, obj := range all.Items {
				if obj.GetDeletionTimestamp() == nil {
					found[obj.GetName()] = withoutAssigned(obj.Object)
					continue
				}
				// Wheelhouse deletes a workload in the foreground, and a long run has no garbage collector to finish that.
				_, err := c.in(of, namespace).Patch(c.Context(), obj.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				c.must(client.IgnoreNotFound(err))
			}
		}
		return found
	}
	ours, helms := list("@"), list(cliNamespace)
	for _, o := range c.objects {
		if o.failed {
			continue
		}
		if (ours[o.name] == nil) != (o.rendered[step] == nil) {
			c.Errorf("after step %d, the object exists: %t\n%s", step, ours[o.name] != nil, o.describe())
		}
		var a, b any = ours[o.name], helms[o.name]
		if o.reinstalled {
			a, b = withoutTheirs(a), withoutTheirs(b)
		}
		c.tally.add(1)
		c.judge(step, o, differ(a, b, "."))
	}
}

// judge fails the test for each difference that no exception covers.
func (c *comparison) judge(step int, o *compared, found []difference) {
	used := map[string]bool{}
	for _, d := range found {
		d.compared, d.fresh = o, func() any { return c.installed(o, d.path) }
		i := slices.IndexFunc(exceptions, func(e exception) bool { return (e.helm == 0 || e.helm == c.version) && e.covers(d) })
		if i >= 0 {
			used[exceptions[i].name] = true
			continue
		}
		o.failed = true
		c.Errorf("%s %s differs from Helm %d's after step %d: %s", o.kind, o.name, c.version, step, d)
	}
	if o.failed {
		c.Log(o.describe())
	}
	c.tally.add(0, slices.Collect(maps.Keys(used))...)
}

// installed is what a fresh install of the newest manifest would give at a path.
func (c *comparison) installed(o *compared, path string) any {
	objects, err := kube.Decode(jsonOf(o.rendered[len(o.rendered)-1]))
	c.must(err)
	obj, err := c.in(o.shape, "@-fresh").Create(c.Context(), objects[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	c.must(err)
	return dig(withoutAssigned(obj.Object), path)
}

func (o *compared) describe() string {
	text := fmt.Sprintf("Replay: make parity SEEDS=%d\ntemplates/%s.yaml:\n%svalues.yaml: %s\n", o.seed, o.name, o.template, jsonOf(map[string]any{o.name: o.defaults}))
	for step, values := range o.values {
		text += fmt.Sprintf("step %d: another writer adds %q, then the values are %s\n", step, o.additions[step], jsonOf(map[string]any{o.name: values}))
	}
	return text
}

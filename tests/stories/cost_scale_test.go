package stories

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// configMaps is a chart of as many ConfigMaps as the value count says.
var configMaps = chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{
	"values.yaml": "count: 1\n",
	"templates/all.yaml": `{{ range until (int .Values.count) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ $.Release.Name }}-{{ . }}"}}
{{ end }}`,
}}

// byWorkers matches the requests of the three services that work on releases, without their watches and discovery.
func byWorkers(r cluster.Request) bool {
	return r.Verb != "watch" && r.Object.Resource != "" && r.Object.Resource != "changewindows" &&
		slices.Contains([]string{"helm-executor", "patch-merger", "health-prober"}, strings.TrimPrefix(r.UserAgent, "wheelhouse-"))
}

// fallsSilent waits until no request has matched for a time.
func (s *story) fallsSilent(period time.Duration, matches func(cluster.Request) bool) {
	s.Helper()
	began := time.Now()
	s.eventually(func() error {
		if recent := plane.Audit.Since(time.Now().Add(-period), matches); len(recent) > 0 || time.Since(began) < period {
			return fmt.Errorf("the last %s had these requests:\n%s", period, breakdown(recent))
		}
		return nil
	})
}

// cost returns the requests that a step leads to, in a story that is alone and at rest.
func (s *story) cost(step func()) []cluster.Request {
	s.Helper()
	since := time.Now()
	step()
	s.fallsSilent(1200*time.Millisecond, byWorkers) // the watcher holds some events back for a second
	return plane.Audit.Since(since, byWorkers)
}

// breakdown counts requests by who made them, and for what.
func breakdown(requests []cluster.Request) string {
	counts := map[string]int{}
	for _, r := range requests {
		counts[fmt.Sprintln(r.UserAgent, r.Verb, r.Object.Resource, r.Object.Subresource, r.Response.Code)]++
	}
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%5d %s", counts[kind], kind)
	}
	return text.String()
}

func TestTheRequestsOfAnInstallAndOfAnUpgrade(t *testing.T) {
	s := alone(t, cluster.Layout{}, app)
	s.cost(func() { s.running("@-first", ``) }) // it creates the namespace, and starts the watches
	// A slow machine adds requests, such as a look at a rollout that is under way. So the cheapest attempt counts.
	install, upgrade := false, false
	for i := 0; i < 8 && (!install || !upgrade); i++ {
		within := func(what, spec string, limit int) bool {
			requests := s.cost(func() { s.running(fmt.Sprint("@-", i), spec) })
			t.Logf("%s took %d requests, and may take %d:\n%s", what, len(requests), limit, breakdown(requests))
			return len(requests) <= limit
		}
		install = within("an install", ``, 30) || install
		upgrade = within("an upgrade", `customvalues: {tag: v2}`, 29) || upgrade
	}
	if !install || !upgrade {
		t.Errorf("an install was within its limit: %t; an upgrade: %t", install, upgrade)
	}
}

func TestALongChainCostsNoMoreForEachRelease(t *testing.T) {
	s := alone(t, cluster.Layout{}, configMaps)
	s.cost(func() { s.running("@-first", ``) })
	link := func(length, i int) string { return fmt.Sprintf("@-%d-%d", length, i) }
	// The link that all others wait for comes last, so that each of them does wait.
	install := func(length int) {
		for i := 1; i < length; i++ {
			s.ssc(link(length, i), fmt.Sprintf(`dependency: ["%s"]`, link(length, i-1)))
			s.says("SSC "+link(length, i), "Install", "WaitingInstallDependency")
		}
		s.ssc(link(length, 0), ``)
		s.ready(link(length, length-1))
	}
	remove := func(length int) {
		for i := range length {
			if s.delete("SSC " + link(length, i)); i < length-1 {
				s.says("SSC "+link(length, i), "Uninstall", "WaitingUninstallDependency")
			}
		}
		s.goes("SSC " + link(length, 0))
	}
	links := atFullLength(60, 20)
	for i, step := range []func(int){install, remove} {
		short, long := s.cost(func() { step(5) }), s.cost(func() { step(links) })
		ratio := (float64(len(long)) / float64(links)) / (float64(len(short)) / 5)
		t.Logf("to %s, a release in a chain of %d takes %.2f times the requests of one in a chain of 5:\n%s\n%s", []string{"install", "remove"}[i], links, ratio, breakdown(long), breakdown(short))
		if ratio > 1.15 {
			t.Error("that is more than 1.15")
		}
	}
}

func TestRemovalsShareOneListOfTheServiceConfigs(t *testing.T) {
	releases := atFullLength(1000, 40)
	s := alone(t, cluster.Layout{}, configMaps)
	each := func(steps ...func(name string)) {
		for _, step := range steps {
			for i := range releases {
				step(fmt.Sprint("@-", i))
			}
		}
	}
	s.cost(func() { each(func(name string) { s.ssc(name, ``) }, func(name string) { s.ready(name) }) })
	requests := s.cost(func() {
		each(func(name string) { s.delete("SSC " + name) }, func(name string) { s.goes("SSC " + name) })
	})
	t.Logf("%d removals took %d requests:\n%s", releases, len(requests), breakdown(requests))

	lists := slices.DeleteFunc(requests, func(r cluster.Request) bool { return !wide(r) })
	if t.Logf("of those, %d are wide lists:\n%s", len(lists), breakdown(lists)); len(lists) == 0 || len(lists) > 10 {
		t.Error("want at least one, and at most 10")
	}
}

// wide matches the lists that return all of a kind, or have the server read all of a namespace.
func wide(r cluster.Request) bool {
	return r.Verb == "list" && !strings.Contains(r.URI, "fieldSelector=") && !strings.Contains(r.URI, "resourceVersion=")
}

func TestARemovalThatWaitsForAFinalizerMakesNoRequest(t *testing.T) {
	s := together(t, configMaps)
	since := time.Now()
	s.running("@-web", `customvalues: {count: 200}`)
	creates := plane.Audit.Since(since, func(r cluster.Request) bool { return s.concerns(r) && r.Write() && r.Object.Resource == "configmaps" })
	overlap := false
	for i := 1; i < len(creates); i++ {
		overlap = overlap || creates[i].Began.Before(creates[i-1].Ended)
	}
	if !overlap {
		t.Errorf("the %d objects of one kind were written one after the other", len(creates))
	}

	for _, held := range []string{"ConfigMap @-web-1", "ConfigMap @-web-2"} {
		s.patch(held, `metadata: {finalizers: [example.test/hold]}`)
	}
	s.delete("SSC @-web")
	s.says("SSC @-web", "Uninstall", "ServiceUninstalling", "ConfigMap @/@-web-1", "ConfigMap @/@-web-2")
	// That is longer than the pause between two looks at an object whose end is no event.
	s.fallsSilent(6*time.Second, func(r cluster.Request) bool { return s.concerns(r) || r.Object.Name == s.fill("@-web") })

	since = time.Now()
	s.patch("ConfigMap @-web-1", `metadata: {annotations: {helm.sh/resource-policy: keep}}`)
	s.says("SSC @-web", "Uninstall", "ServiceUninstalling", "deletion of ConfigMap @/@-web-2")
	if lists := plane.Audit.Since(since, func(r cluster.Request) bool { return s.concerns(r) && wide(r) }); len(lists) > 0 {
		t.Errorf("going on with the uninstall made the server read the whole namespace: %v", lists)
	}
	s.patch("ConfigMap @-web-2", `metadata: {finalizers: null}`)
	s.goes("SSC @-web")
	s.patch("ConfigMap @-web-1", `metadata: {finalizers: null}`)
}

func TestARemovalLooksAgainAtAnObjectThatIsNotWatched(t *testing.T) {
	s := together(t, configMaps)
	s.running("@-web", `driftIgnore: [{paths: [/metadata/labels]}]`)
	s.patch("ConfigMap @-web-0", `metadata: {labels: null, finalizers: [example.test/hold]}`)
	s.delete("SSC @-web")
	s.says("SSC @-web", "Uninstall", "ServiceUninstalling", "ConfigMap @/@-web-0")
	s.fallsSilent(time.Second, s.concerns)
	s.has("ConfigMap @-web-0", "metadata.labels", "")
	s.patch("ConfigMap @-web-0", `metadata: {finalizers: null}`)
	s.goes("SSC @-web")
}

func TestARestartReadsOnlyWhatWasTouchedMeanwhile(t *testing.T) {
	s := alone(t, cluster.Layout{}, app, app.With("2.0.0", files{"crds/widget.yaml": widgetCRD("")}))
	names := []string{"@-edited", "@-emptied", "@-scaled", "@-deleted", "@-patched", "@-failing", "@-upgraded", "@-untouched"}
	s.cost(func() {
		for _, name := range names {
			s.running(name, `customvalues: {tag: `+name[2:]+`}`)
		}
		s.running("@-upgraded", ``)
	})

	requests := s.cost(func() {
		began := time.Now()
		s.restart()
		s.eventually(func() error {
			for _, name := range names {
				if len(plane.Audit.Since(began, func(r cluster.Request) bool { return r.Object.Name == s.fill(name) })) == 0 {
					return fmt.Errorf("%s has not been looked at", s.fill(name))
				}
			}
			return nil
		})
	})
	t.Logf("a restart with %d releases took %d requests:\n%s", len(names), len(requests), breakdown(requests))
	for _, r := range requests {
		if ofRelease := r.Object.Namespace == s.id && r.Object.Resource != "namespaces"; r.UserAgent != "wheelhouse-helm-executor" || r.Write() ||
			ofRelease && !strings.Contains(r.URI, "helm") {
			t.Errorf("%s made the request %s", r.UserAgent, r)
		}
	}
	// A stream that lists late wakes the executor once more.
	looks := slices.DeleteFunc(slices.Clone(requests), func(r cluster.Request) bool { return r.Object.Resource != "shturvalserviceconfigs" })
	if len(looks) > 2*len(names) || len(requests) > 6*len(looks)+10 {
		t.Errorf("want one look at each release, of 6 reads; there were %d looks", len(looks))
	}

	s.cost(func() { s.running("@-operator", `version: 2.0.0`) })
	s.must(s.wheelhouse.Stop())
	s.delete(widgetCRDName) // it is in no inventory
	s.goes(widgetCRDName)
	s.patch("ConfigMap @-edited", `data: {greeting: meddled}`)
	s.patch("ConfigMap @-emptied", `data: {greeting: null}`) // this leaves no trace in managedFields
	s.patch("Deployment @-scaled", `spec: {replicas: 2}`, "scale")
	s.delete("Service @-deleted")
	s.ssp("@-patch", "@-patched", `customvalues: {greeting: patched}`)
	s.decree("failing", cluster.Waits)
	s.kubectl("delete pods --namespace @ --selector app=@-failing --wait=false")
	s.gets("Deployment @-failing", "status.availableReplicas", "")
	s.must(s.wheelhouse.Start(s.Context()))

	s.gets("ConfigMap @-edited", "data.greeting", "hello")
	s.gets("ConfigMap @-emptied", "data.greeting", "hello")
	s.gets("Deployment @-scaled", "spec.replicas", "1")
	s.appears("Service @-deleted")
	s.appears(widgetCRDName)
	s.gets("ConfigMap @-patched", "data.greeting", "patched")
	s.says("SSC @-failing", "Healthy", "ErrorServiceNotHealthy")
}

// The first list of a kind has its releases checked for drift, and the first of those is never ready by then. A restart lists all kinds.
func TestAListOfAKindReadsNoUntouchedObjectOfAReleaseThatIsNotReady(t *testing.T) {
	s := alone(t, cluster.Layout{}, app)
	s.decree("failing", cluster.Crashes)
	for _, name := range []string{"@-edited", "@-untouched"} {
		s.ssc(name, `customvalues: {tag: failing}`)
		s.says("SSC "+name, "Healthy", "ErrorServiceNotHealthy")
	}
	byExecutor := func(r cluster.Request) bool { return byWorkers(r) && r.UserAgent == "wheelhouse-helm-executor" }
	s.fallsSilent(time.Second, byExecutor) // the bus would keep an event over the restart
	s.must(s.wheelhouse.Stop())
	s.patch("ConfigMap @-edited", `data: {greeting: meddled}`)
	began := time.Now()
	s.must(s.wheelhouse.Start(s.Context()))

	s.gets("ConfigMap @-edited", "data.greeting", "hello")
	s.fallsSilent(time.Second, byExecutor)
	if reads := plane.Audit.Since(began, func(r cluster.Request) bool {
		return byExecutor(r) && r.Object.Namespace == s.id && r.Object.Name == s.fill("@-untouched")
	}); len(reads) > 0 {
		t.Errorf("the untouched objects were read:\n%s", breakdown(reads))
	}
}

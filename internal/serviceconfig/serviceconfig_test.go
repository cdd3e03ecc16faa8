package serviceconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestParseOptions(t *testing.T) {
	type args = map[string]string
	defaults := Options{Timeout: time.Minute, MaxHistory: 2}
	for _, tt := range []struct {
		spec api.ServiceConfigSpec
		want string
	}{
		{api.ServiceConfigSpec{}, "{Timeout:1m0s MaxHistory:2 Description: CRDs:update NoHooks:false"},
		{api.ServiceConfigSpec{ExtraArgs: args{"--timeout": " 90 ", "history-max": "0", "no-hooks": ""}}, "{Timeout:1m30s MaxHistory:0 Description: CRDs:update NoHooks:true"},
		{api.ServiceConfigSpec{ExtraArgs: args{"timeout": "5s", "skip-crds": "True"}, Timeout: "1h"}, "{Timeout:1h0m0s MaxHistory:2 Description: CRDs:skip"},
		{api.ServiceConfigSpec{ExtraArgs: args{"atomic": "true", "wait": "false"}}, "Rollback:true"},
		{api.ServiceConfigSpec{ExtraArgs: args{"atomic": "true"}, OnFailure: api.OnFailureRetry}, "Rollback:false"},
		{api.ServiceConfigSpec{ExtraArgs: args{"rollback-on-failure": "", "--force": ""}}, "Rollback:true AllowDataLoss:false StrictPreflight:false NoWait:false NoWaitForJobs:false Force:true"},
		{api.ServiceConfigSpec{ExtraArgs: args{"--wait=hookOnly": "", "wait-for-jobs": "false"}}, "NoWait:true NoWaitForJobs:true"},
		{api.ServiceConfigSpec{ExtraArgs: args{"wait": "legacy"}, Preflight: api.PreflightStrict}, "StrictPreflight:true NoWait:false"},
		{api.ServiceConfigSpec{ExtraArgs: args{"wait": "long"}}, "is none of"},
		{api.ServiceConfigSpec{ExtraArgs: args{"-n": "shop", "-i": "", "dry-run": "none", "verify": "false", "post-renderer": ""}, Namespace: "shop"}, "} <nil>"},
		{api.ServiceConfigSpec{ExtraArgs: args{"-n": "other"}, Namespace: "shop"}, `["-n"]: it differs from spec.namespace`},
		{api.ServiceConfigSpec{ExtraArgs: args{"version": "2"}}, "it differs from spec.version"},
		{api.ServiceConfigSpec{ExtraArgs: args{"dry-run": ""}}, "wheelhouse plan"},
		{api.ServiceConfigSpec{ExtraArgs: args{"install": "false"}}, "spec.mode"},
		{api.ServiceConfigSpec{ExtraArgs: args{"reuse-values": ""}}, "spec.customvalues"},
		{api.ServiceConfigSpec{ExtraArgs: args{"--password=hunter2": ""}}, `spec.extraargs["--password"]: the repository`},
		{api.ServiceConfigSpec{ExtraArgs: args{"labels": "a=1, b=", "-l": "c=null"}}, "Labels:map[a:1 b: c:null]"},
		{api.ServiceConfigSpec{ExtraArgs: args{"labels": "a=no spaces"}}, "not a Kubernetes label"},
		{api.ServiceConfigSpec{ExtraArgs: args{"labels": "owner=me"}}, "Helm's own"},
		{api.ServiceConfigSpec{ExtraArgs: args{"set": "lone"}}, "has no value"},
		{api.ServiceConfigSpec{ExtraArgs: args{"timout": "5s"}}, `did you mean "timeout"`},
		{api.ServiceConfigSpec{ExtraArgs: args{"no-hooks": "maybe"}}, "neither true nor false"},
		{api.ServiceConfigSpec{ExtraArgs: args{"history-max": "-1"}}, "not a count"},
		{api.ServiceConfigSpec{Timeout: "0s"}, "spec.timeout"},
	} {
		options, err := ParseOptions(&tt.spec, defaults)
		if got := fmt.Sprintf("%+v %v", options, err); !strings.Contains(got, tt.want) {
			t.Errorf("%v gives %s, want %s", tt.spec.ExtraArgs, got, tt.want)
		}
	}
}

// graphOf reads "name>dependency,#class =class -" for each node: "-" is being removed,
// "!" is critical, and "?" holds no release.
func graphOf(nodes ...string) Graph {
	g := Graph{}
	for _, text := range nodes {
		words := strings.Fields(text)
		name, needs, _ := strings.Cut(words[0], ">")
		n := Node{BeingRemoved: strings.Contains(text, " -"), Critical: strings.Contains(text, " !"), Holds: !strings.Contains(text, " ?")}
		for _, need := range strings.FieldsFunc(needs, func(r rune) bool { return r == ',' }) {
			if class, ok := strings.CutPrefix(need, "#"); ok {
				n.Classes = append(n.Classes, class)
			} else {
				n.Dependencies = append(n.Dependencies, need)
			}
		}
		if len(words) > 1 && words[1][0] == '=' {
			n.Class = words[1][1:]
		}
		g[name] = n
	}
	return g
}

func TestBeneath(t *testing.T) {
	g := graphOf("a>stale", "b>c,missing", "c>#k", "d>e =k", "e>b", "stale>b", "above>a", "other>e =l")
	got := g.Beneath(graphOf("a>b"))
	if names := fmt.Sprint(slices.Sorted(maps.Keys(got))); names != "[a b c d e]" || got["a"].Dependencies[0] != "b" {
		t.Errorf("got %v", got)
	}
}

func TestCycle(t *testing.T) {
	for want, g := range map[string]Graph{
		"[a a]": graphOf("a>a"), "[a b c a]": graphOf("a>b", "b>c,x", "c>a"), "[a b a]": graphOf("a>#k", "b>a =k"),
		"[]": graphOf("a>b,#k", "b>c", "c>b", "d>a =k", "e =k"),
	} {
		if got := fmt.Sprint(g.Cycle("a")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBlockers(t *testing.T) {
	for _, tt := range []struct {
		name string
		g    Graph
		want string
	}{
		{"a dependent that runs", graphOf("a -", "b>a", "c>b"), "[b]"},
		{"a dependent that is still on its way out", graphOf("a -", "b>a -"), "[b]"},
		{"a dependent that is about to install", graphOf("a -", "b>a ?"), "[b]"},
		{"a dependent that has gone", graphOf("a -", "b>a - ?"), "[]"},
		{"a cycle that leaves whole", graphOf("a>b -", "b>a -"), "[]"},
		{"a cycle of which one stays", graphOf("a>b -", "b>a"), "[b]"},
		{"a cycle of which one is critical", graphOf("a>b -", "b>a - !"), "[b]"},
		{"a cycle that an outsider needs", graphOf("a>b -", "b>a -", "c>b"), "[c]"},
		{"a class with another member", graphOf("a =k -", "b =k", "c>#k"), "[]"},
		{"a class whose other member does not run", graphOf("a =k -", "b =k ?", "c>#k"), "[c]"},
		{"a class whose members all leave", graphOf("a =k -", "b =k -", "c>#k"), "[c]"},
	} {
		if got := fmt.Sprint(tt.g.Blockers("a")); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestAStaleVerdictMakesNothingReady(t *testing.T) {
	type ssc = api.ShturvalServiceConfig
	for want, change := range map[string]func(*ssc){
		"Ready: Version 1":          func(*ssc) {},
		"Progressing: The spec":     func(s *ssc) { s.Generation++ },
		"Progressing: The new":      func(s *ssc) { s.Status.AppliedRevision++ },
		"Progressing: The release":  func(s *ssc) { s.Status.AppliedRevision, s.Status.InstalledRevision = 2, 2 },
		"Progressing: The release'": func(s *ssc) { s.Status.HelmRevision++ },
		"Absent":                    func(s *ssc) { s.Status.AppliedMode = api.ModeAbsent },
		"ReleaseRollback":           func(s *ssc) { SetCondition(s, api.ConditionInstall, false, api.ReasonReleaseRollback, "") },
	} {
		s := &ssc{Status: api.ServiceConfigStatus{AppliedMode: api.ModeAuto, CurrentVersion: "1", AppliedRevision: 1, InstalledRevision: 1, HealthyRevision: 1}}
		SetCondition(s, api.ConditionHealthy, true, api.ReasonHealthy, "")
		change(s)
		if v := Readiness(s); !strings.HasPrefix(v.Reason+": "+v.Message, want) || v.Ready != (v.Reason == api.ReasonReady) {
			t.Errorf("got %+v, want %s", v, want)
		}
	}
}

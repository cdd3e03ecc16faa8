package stories

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// carriedOut tells from the audit log what the executor has done to the release @-web since a time.
func (s *story) carriedOut(since time.Time) apiv1.Action {
	records := func(verb string) []cluster.Request {
		return plane.Audit.Since(since, func(r cluster.Request) bool {
			return r.Write() && r.Verb == verb && r.Object.Namespace == s.id && strings.HasPrefix(r.Object.Name, "sh.helm.release.")
		})
	}
	switch made := records("create"); {
	case len(made) > 0 && strings.HasSuffix(made[0].Object.Name, ".v1"):
		return apiv1.Action_ACTION_INSTALL
	case len(made) > 0:
		return apiv1.Action_ACTION_UPGRADE
	case len(records("delete")) > 0:
		return apiv1.Action_ACTION_UNINSTALL
	case slices.ContainsFunc(s.writes(since), func(r cluster.Request) bool { return r.Object.Resource != "namespaces" }):
		return apiv1.Action_ACTION_REPAIR
	}
	return apiv1.Action_ACTION_NONE
}

func TestAPlanNamesWhatTheExecutorThenDoes(t *testing.T) {
	t.Parallel()
	const (
		none, repair      = apiv1.Action_ACTION_NONE, apiv1.Action_ACTION_REPAIR
		install, upgrade  = apiv1.Action_ACTION_INSTALL, apiv1.Action_ACTION_UPGRADE
		uninstall, refuse = apiv1.Action_ACTION_UNINSTALL, apiv1.Action_ACTION_UNSPECIFIED
	)
	running := func(s *story) { s.running("@-web", ``) }
	byHelm := func(s *story) { s.helm("install @-web --create-namespace " + s.packed(app)) }
	removed := func(s *story) {
		s.ssc("@-web", `mode: absent`)
		s.says("SSC @-web", "Uninstall", "Uninstalled")
	}
	drifted := func(s *story) {
		s.running("@-web", `mode: manual`)
		s.delete("Service @-web")
	}
	uninstalling := func(s *story) {
		s.patch("ConfigMap @-web", `metadata: {finalizers: [example.test/hold]}`)
		s.ssc("@-web", `mode: absent`)
		s.says("SSC @-web", "Uninstall", "ServiceUninstalling", "Waiting for the deletion of ConfigMap")
	}
	rolledBack := func(s *story) {
		s.ssc("@-web", `{onFailure: rollback, timeout: 2s, customvalues: {tag: crashes}}`)
		s.says("SSC @-web", "Install", "ReleaseRollback", "Rolled back")
	}
	type steps = []func(*story)
	for name, tt := range map[string]struct {
		before steps
		spec   string
		want   apiv1.Action
	}{
		"a new release":                        {nil, ``, install},
		"the same input":                       {steps{running}, ``, none},
		"new values":                           {steps{running}, `customvalues: {tag: v2}`, upgrade},
		"an equal release of Helm's":           {steps{byHelm}, ``, none},
		"another release of Helm's":            {steps{byHelm}, `customvalues: {tag: v2}`, upgrade},
		"manual":                               {steps{running}, "mode: manual\ncustomvalues: {tag: v2}", none},
		"the end of manual":                    {steps{running, drifted}, ``, repair},
		"absent":                               {steps{running}, `mode: absent`, uninstall},
		"absent, for a release that it finds":  {steps{byHelm}, `mode: absent`, uninstall},
		"a release that appears after absent":  {steps{removed, byHelm}, `mode: absent`, none},
		"a return to auto during an uninstall": {steps{running, uninstalling}, ``, install},
		"a critical release":                   {steps{running}, "mode: absent\niscritical: true", refuse},
		"another release name":                 {steps{running}, `releaseName: other`, refuse},
		"an input that was rolled back":        {steps{running, rolledBack}, "onFailure: rollback\ncustomvalues: {tag: crashes}", refuse},
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app)
			s.exposeAPI()
			for _, step := range tt.before {
				step(s)
			}
			manifest := sscFile("@-web", "chart: app\nversion: 1.0.0\n"+tt.spec)
			code := cmp.Or(map[apiv1.Action]int{refuse: 3}[tt.want], 2)
			if tt.want == none {
				code = 0
			}
			plan := s.cli(code, "plan -o json -f -"+viaAPI, manifest).plan()
			planned := plan.Action
			if plan.Refusal != "" {
				planned = none
			} else if planned != tt.want {
				t.Fatalf("the plan says %s, want %s", planned, tt.want)
			}

			since := time.Now()
			s.apply(manifest)
			s.gets("SSC @-web", "status.appliedGeneration", s.field("SSC @-web", "metadata.generation"))
			if s.field("ConfigMap @-web", "metadata.finalizers") != "" {
				s.patch("ConfigMap @-web", `metadata: {finalizers: null}`)
			}
			agree := func() error {
				if done := s.carriedOut(since); done != planned {
					return fmt.Errorf("the plan said %s, and the executor did %s", planned, done)
				}
				return nil
			}
			s.eventually(agree)
			s.settled("@-web")
			s.must(agree())
		})
	}
}

func TestAHeldRangeOnARegistryMovesOnWithinTheInterval(t *testing.T) {
	s := together(t)
	url, _ := s.registry(app)
	s.repoConfig("@", "{plainHTTP: true, interval: 5s, url: \""+url+"\"}")
	s.running("@-web", `{version: 1.x, onFailure: rollback, timeout: 2s}`)
	s.helm("push --plain-http " + s.packed(app.With("1.1.0", files{"values.yaml": "tag: crashes\nreplicas: 1\npassword: x\ngreeting: x\n"})) + " " + url)
	s.says("SSC @-web", "Install", "ReleaseRollback", "Rolled back to version 1.0.0")
	s.settled("@-web")
	s.helm("push --plain-http " + s.packed(app.With("1.2.0", nil)) + " " + url)
	s.gets("SSC @-web", "status.currentVersion", "1.2.0")
}

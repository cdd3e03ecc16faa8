package overview

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestSurveyGroupsByRootCause(t *testing.T) {
	waits := func(message string, needs ...string) func(*config) {
		return func(ssc *config) {
			for _, need := range needs {
				if class, isClass := strings.CutPrefix(need, "class "); isClass {
					ssc.Spec.DependencyClass = append(ssc.Spec.DependencyClass, class)
				} else {
					ssc.Spec.Dependency = append(ssc.Spec.Dependency, need)
				}
			}
			verdict(api.ReasonWaitingInstallDependency, message)(ssc)
		}
	}
	ill := func(problem string) func(*config) {
		return func(ssc *config) {
			serviceconfig.SetCondition(ssc, api.ConditionHealthy, false, api.ReasonErrorServiceNotHealthy, problem)
		}
	}
	const crash, rollout = "Deployment ns/db is not ready: Pod db-1 is in a crash loop", "Deployment ns/db does not have all its Pods up to date and ready"
	cni := func(ssc *config) { ssc.Spec.ServiceClass = "cni" }
	noRepo := func(ssc *config) {
		ssc.Spec.RepoName = "charts"
		verdict(api.ReasonRuntimeRepositoryNotReady, "it is away")(ssc)
	}
	window := func(needsPerson bool) func(*config) {
		return func(ssc *config) {
			ssc.Status.WindowWait = &api.WindowWait{NeedsPerson: needsPerson}
			verdict(api.ReasonWaitingChangeWindow, "closed")(ssc)
		}
	}
	tested := func(reason string) func(*config) {
		return func(ssc *config) {
			ssc.Spec.Tests, ssc.Status.Tests = api.TestsRun, &api.TestRun{HelmRevision: 1}
			serviceconfig.SetCondition(ssc, api.ConditionTested, false, reason, "tests")
		}
	}
	for name, tt := range map[string]struct {
		configs []config
		later   time.Duration
		want    string
	}{
		"all is well":           {[]config{running("db"), running("idle", annotated(api.AnnotationSuspend, ""))}, 0, ""},
		"a rollout":             {[]config{running("db", ill(rollout)), running("shop", waits("", "db"))}, 0, ""},
		"one that takes long":   {[]config{running("db", ill(rollout))}, time.Hour, "db []: " + rollout},
		"a chain":               {[]config{running("db", ill(crash)), running("api", waits("", "db")), running("a", waits("", "api", "db")), running("web", waits("", "api"))}, 0, "db [a api web]: " + crash},
		"through a class":       {[]config{running("db", ill(crash), cni), running("api", waits("", "class cni"))}, 0, "db [api]: " + crash},
		"one repository":        {[]config{running("a", noRepo), running("b", noRepo), running("c", waits("", "b"))}, 0, "The repository charts [a b c]: it is away"},
		"a missing dependency":  {[]config{running("a", waits("", "db")), running("b", waits("", "db"))}, 0, "The missing db [a b]: db does not exist"},
		"a cycle":               {[]config{running("a", waits("They form a cycle", "b")), running("b", waits("They form a cycle", "a"))}, 0, "A cycle of dependencies [a b]: The dependencies form a cycle: a -> b -> a"},
		"a failure, then plans": {[]config{running("a", verdict(api.ReasonWaitingApproval, "approve")), running("b", verdict("NeverSeen", "odd"))}, 0, "b []: odd; a []: approve"},
		"a failed upgrade":      {[]config{running("a", ill(crash), verdict(api.ReasonErrorUpdateService, "refused"))}, 0, "a []: refused"},
		"tests under way":       {[]config{running("a", tested(api.ReasonTesting)), running("b", waits("", "a"))}, 0, ""},
		"aborted tests":         {[]config{running("a", tested(api.ReasonTestsAborted))}, 0, ""},
		"failed tests":          {[]config{running("a", tested(api.ReasonTestsFailed))}, 0, "a []: tests"},
		"a closed window":       {[]config{running("a", window(false))}, 0, ""},
		"it hides no outage":    {[]config{running("a", window(false), ill(crash))}, 0, "a []: " + crash},
		"nor failed tests":      {[]config{running("a", window(false), tested(api.ReasonTestsFailed))}, 0, "a []: tests"},
		"one that never opens":  {[]config{running("a", window(true)), running("b", waits("", "a"))}, 0, "a []: closed"},
		"a hold that was asked": {[]config{running("a", annotated(api.AnnotationRollback, "1"), verdict(api.ReasonReleaseRollback, "held"))}, 0, ""},
		"one that holds others": {[]config{running("a", annotated(api.AnnotationRollback, "1"), verdict(api.ReasonReleaseRollback, "held")), running("b", waits("", "a"))}, 0, "a [b]: held"},
	} {
		survey := New(tt.configs, nil).Survey(time.Now().Add(tt.later))
		var got []string
		for _, trouble := range survey.Troubles {
			root := survey.RootCause(trouble)
			if got = append(got, fmt.Sprintf("%s %v: %s", trouble.Title, trouble.Holds, root.Message)); root.Advice == "" {
				t.Errorf("%s: %s has no advice", name, trouble.Title)
			}
		}
		if got := strings.Join(got, "; "); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
	}
}

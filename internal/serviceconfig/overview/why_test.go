package overview

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

type config = api.ShturvalServiceConfig

// running is a service config that is ready at revision 1, after some edits.
func running(name string, edits ...func(*config)) config {
	ssc := config{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1}, Spec: api.ServiceConfigSpec{Namespace: "ns"}}
	ssc.Status = api.ServiceConfigStatus{
		ObservedGeneration: 1, AppliedGeneration: 1, AppliedMode: api.ModeAuto, HelmRevision: 1, JudgedHelmRevision: 1, HealthyHelmRevision: 1,
	}
	serviceconfig.SetCondition(&ssc, api.ConditionInstall, true, api.ReasonInstalled, "")
	serviceconfig.SetCondition(&ssc, api.ConditionHealthy, true, api.ReasonHealthy, "")
	for _, edit := range edits {
		edit(&ssc)
	}
	serviceconfig.SetReady(&ssc)
	return ssc
}

// verdict is the executor's, on the input as it is by then.
func verdict(reason, message string) func(*config) {
	return func(ssc *config) {
		serviceconfig.SetCondition(ssc, api.ConditionInstall, false, reason, message)
		ssc.Status.BlockedInput = serviceconfig.InputID(ssc)
	}
}

func annotated(key, value string) func(*config) {
	return func(ssc *config) { metav1.SetMetaDataAnnotation(&ssc.ObjectMeta, key, value) }
}

func underWay(message string) func(*config) {
	return func(ssc *config) {
		kube.SetCondition(&ssc.Status.Conditions, 1, api.ConditionInstall, metav1.ConditionUnknown, api.ReasonUpgrading, message)
	}
}

func unhealthy(ssc *config) {
	serviceconfig.SetCondition(ssc, api.ConditionHealthy, false, api.ReasonErrorServiceNotHealthy, "Deployment ns/a is not available: Pod a-1 cannot pull the image")
}

func edited(ssc *config) { ssc.Generation++ }

var (
	suspended  = annotated(api.AnnotationSuspend, "lunch")
	rolledBack = annotated(api.AnnotationRollback, "1@now")
	held       = verdict(api.ReasonReleaseRollback, "")
)

func TestWhyInAnIncident(t *testing.T) {
	const back = "wheelhouse rollback a"
	second := func(ssc *config) { ssc.Status.HelmRevision, ssc.Status.JudgedHelmRevision = 2, 2 }
	closed := verdict(api.ReasonWaitingChangeWindow, "")
	deleted := func(ssc *config) {
		ssc.DeletionTimestamp = new(metav1.Now())
		serviceconfig.SetCondition(ssc, api.ConditionUninstall, false, api.ReasonWaitingChangeWindow, "")
	}
	underWindows := func(ssc *config) { ssc.Status.ChangeWindows = []string{"freeze"} }
	for name, tt := range map[string]struct {
		ssc        config
		has, lacks []string
	}{
		"a hook": {running("a", underWay("Upgrading: waiting for the pre-upgrade hook Job db/migrate")),
			[]string{"kubectl -n db logs job/migrate", "wheelhouse abort a"}, nil},
		"a wait for health": {running("a", unhealthy, underWay("Upgrading: waiting for Deployment ns/a to be healthy before the post-upgrade hooks")),
			[]string{"describe pod a-1", back}, []string{"logs"}},
		"a bad revision":                {running("a", second, unhealthy), []string{back}, nil},
		"an outage of no change":        {running("a", unhealthy), []string{"cannot pull"}, []string{back}},
		"suspended and healthy":         {running("a", suspended), []string{"Suspended: lunch", "wheelhouse resume a"}, []string{"reconcile"}},
		"suspended and broken":          {running("a", second, suspended, unhealthy), []string{"Suspended: lunch", "cannot pull", back + " --resume"}, nil},
		"just rolled back":              {running("a", second, held), []string{"Change the version"}, []string{back}},
		"an upgrade outside its window": {running("a", closed), []string{"goes by itself"}, []string{"To keep"}},
		"a deletion outside its window": {running("a", deleted), []string{`"deletionPolicy":"orphan"`, "wheelhouse approve a"}, []string{"Nothing"}},
		"an approval under a window":    {running("a", underWindows, verdict(api.ReasonWaitingApproval, "")), []string{"overrides its change windows"}, nil},
		"held and broken":               {running("a", second, rolledBack, held, unhealthy), []string{"cannot pull", "wheelhouse resume a"}, []string{back}},
	} {
		got := fmt.Sprint(New([]config{tt.ssc}, nil).Why("a"))
		for _, part := range tt.has {
			if !strings.Contains(got, part) {
				t.Errorf("%s: %q is not in %s", name, part, got)
			}
		}
		for _, part := range tt.lacks {
			if strings.Contains(got, part) {
				t.Errorf("%s: %q is in %s", name, part, got)
			}
		}
	}
}

func TestASuspensionShowsInEveryState(t *testing.T) {
	for _, ssc := range []config{running("a", suspended), running("a", suspended, unhealthy), running("a", suspended, edited)} {
		if r := New([]config{ssc}, nil).Release("a"); !r.Suspended || strings.Count(r.Summary(), "Suspended: lunch") != 1 || r.ChangeWaits != (ssc.Generation > 1) {
			t.Errorf("%+v has the summary %q", r, r.Summary())
		}
	}
}

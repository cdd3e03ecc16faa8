package actions

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func shopWith(annotation string, conditions ...metav1.Condition) *api.ShturvalServiceConfig {
	return &api.ShturvalServiceConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: map[string]string{annotation: "3"}},
		Status:     api.ServiceConfigStatus{AppliedMode: api.ModeAuto, HelmRevision: 3, Release: &api.ReleaseReference{}, Conditions: conditions},
	}
}

var installed = metav1.Condition{Type: api.ConditionInstall, Status: metav1.ConditionTrue}

func TestAbortEffect(t *testing.T) {
	upgrading := metav1.Condition{Type: api.ConditionInstall, Status: metav1.ConditionUnknown, Message: "Upgrading"}
	for want, tt := range map[string]struct {
		install metav1.Condition
		newest  *storage.Record
		hooks   []kube.Ref
	}{
		"ends the hook Pod db/migrate":        {installed, &storage.Record{Status: storage.Failed}, []kube.Ref{kube.CoreRef("Pod", "db", "migrate")}},
		"revision 4 is stopped":               {upgrading, &storage.Record{Revision: 4, Status: "pending-upgrade"}, nil},
		"This ends: Upgrading":                {upgrading, nil, nil},
		"which has failed, is not tried":      {installed, &storage.Record{Status: storage.Failed}, nil},
		"another tool is making revision 4":   {installed, &storage.Record{Revision: 4, Status: "pending-upgrade", Foreign: true}, nil},
		"no revision that is under way":       {installed, &storage.Record{Status: storage.Deployed}, nil},
		"run `wheelhouse rollback shop`, and": {installed, nil, nil},
	} {
		if got := fmt.Sprint(AbortEffect(shopWith("", tt.install), tt.newest, tt.hooks)); !strings.Contains(got, want) {
			t.Errorf("%q is not in: %s", want, got)
		}
	}
}

func TestResumeEffects(t *testing.T) {
	drift := metav1.Condition{Type: api.ConditionSync, Status: metav1.ConditionFalse, Reason: api.ReasonSuspended, Message: "the drift"}
	going := shopWith(api.AnnotationSuspend, installed)
	going.Status.AppliedMode = api.ModeAbsent
	for want, effects := range map[string][]string{
		"[]":                               ResumeEffects(shopWith(api.AnnotationSuspend, installed), &storage.Record{}),
		"[the drift]":                      ResumeEffects(shopWith(api.AnnotationSuspend, installed, drift), nil),
		"[A change that waits":             ResumeEffects(shopWith(api.AnnotationSuspend), nil),
		"[The rollback to revision 3 ends": ResumeEffects(shopWith(api.AnnotationRollback), nil),
		"[The aborted change":              ResumeEffects(shopWith(api.AnnotationAbort), nil),
		"[Revision 4 was made outside":     ResumeEffects(shopWith(api.AnnotationSuspend, installed), &storage.Record{Revision: 4, Foreign: true}),
		"[The removal that waits":          ResumeEffects(going, nil),
	} {
		if got := fmt.Sprint(effects); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

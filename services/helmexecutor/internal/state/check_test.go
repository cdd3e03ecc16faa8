package state

import (
	"cmp"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

func TestCheck(t *testing.T) {
	type edit = func(*Observed)
	ref := api.ReleaseReference{Name: "web", Namespace: "shop"}
	record := func(r storage.Record) edit {
		return func(o *Observed) {
			r.Revision, r.Metadata.ChartName = len(o.Release.History)+1, cmp.Or(r.Metadata.ChartName, "app")
			o.Release.History = append(o.Release.History, &r)
		}
	}
	uninstalling := func(m storage.Metadata) edit {
		return record(storage.Record{Status: storage.Uninstalling, Metadata: m})
	}
	var (
		deployed     = record(storage.Record{Status: storage.Deployed})
		ourRecord    = record(storage.Record{Status: storage.Deployed, Metadata: storage.Metadata{OwnerUID: "uid"}})
		otherChart   = record(storage.Record{Status: storage.Deployed, Metadata: storage.Metadata{ChartName: "other"}})
		pending      = record(storage.Record{Status: storage.Pending + "upgrade"})
		beforeDelete = uninstalling(storage.Metadata{Was: storage.Deployed})
		deleting     = uninstalling(storage.Metadata{Was: storage.Deployed, Deleting: true})

		held       = func(o *Observed) { o.SSC.Status.Release = &ref }
		inventory  = func(o *Observed) { o.SSC.Status.Inventory = []string{"v1 ConfigMap shop/web"} }
		moved      = func(o *Observed) { o.Moved = true }
		otherOwner = func(o *Observed) { o.OtherOwner = "first" }
		badOptions = func(o *Observed) { o.BadOptions = errors.New("spec.timeout is wrong") }
		critical   = func(o *Observed) { o.SSC.Spec.IsCritical = true }
		self       = func(o *Observed) { o.SSC.Name = api.SelfName }
		absent     = func(o *Observed) { o.SSC.Status.AppliedMode = api.ModeAbsent }
		deleted    = func(o *Observed) { o.SSC.DeletionTimestamp = new(metav1.Now()) }
		removed    = func(o *Observed) {
			serviceconfig.SetCondition(o.SSC, api.ConditionUninstall, true, api.ReasonUninstalled, "")
		}
	)
	for _, tt := range []struct {
		name   string
		edits  []edit
		want   Outcome
		reason string
	}{
		{"no release", nil, Proceed, ""},
		{"a release to take over", []edit{deployed}, Proceed, ""},
		{"a spec that names another release", []edit{deployed, held, moved}, Moved, api.ReasonReleaseMoved},
		{"another's release", []edit{pending, otherOwner}, Claimed, api.ReasonReleaseClaimed},
		{"a stranger's chart", []edit{otherChart}, Claimed, api.ReasonReleaseClaimed},
		{"a change of chart", []edit{otherChart, held}, Proceed, ""},
		{"an operation under way", []edit{deployed, pending, held}, Busy, api.ReasonReleasePending},
		{"an uninstall by the Helm CLI", []edit{record(storage.Record{Status: storage.Uninstalling, Foreign: true})}, Busy, api.ReasonReleasePending},
		{"that uninstall, recovered", []edit{uninstalling(storage.Metadata{})}, CancelUninstall, ""},
		{"auto again during an uninstall", []edit{beforeDelete, held}, FinishUninstall, ""},
		{"critical again before anything is deleted", []edit{beforeDelete, held, critical}, CancelUninstall, ""},
		{"critical again too late", []edit{deleting, held, critical}, FinishUninstall, ""},

		{"absent with no release", []edit{absent, critical}, LeaveAlone, ""},
		{"absent with objects and no record", []edit{absent, held, inventory}, Proceed, ""},
		{"absent with a release that it finds", []edit{absent, deployed}, Proceed, ""},
		{"a release that turns up after absent", []edit{absent, removed, deployed}, LeaveAlone, ""},
		{"absent with another's release", []edit{absent, deployed, otherOwner}, LeaveAlone, ""},
		{"absent with a stranger's chart", []edit{absent, otherChart}, LeaveAlone, ""},
		{"deleted before it took the release", []edit{deleted, deployed}, LeaveAlone, ""},
		{"deleted, with its uid on the record", []edit{deleted, ourRecord}, Proceed, ""},
		{"a critical release", []edit{deleted, deployed, held, critical}, Protected, api.ReasonServiceIsCritical},
		{"wheelhouse itself", []edit{absent, deployed, held, self}, Protected, api.ReasonSelfUninstallRefused},
		{"a removal with wrong options", []edit{absent, deployed, held, badOptions}, Protected, api.ReasonErrorConvertParams},
		{"a removal behind an operation", []edit{absent, pending, held}, Busy, api.ReasonReleasePending},
		{"a removal that has begun", []edit{absent, uninstalling(storage.Metadata{}), held}, FinishUninstall, ""},
	} {
		o := &Observed{
			SSC: &api.ShturvalServiceConfig{
				ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "uid"}, Spec: api.ServiceConfigSpec{Chart: "app", Namespace: "shop"},
			},
			Release: &release.Release{Store: storage.Store{Release: ref}},
		}
		for _, edit := range tt.edits {
			edit(o)
		}
		if got := Check(o); got.Outcome != tt.want || got.Reason != tt.reason {
			t.Errorf("%s: got %+v, want %s %s", tt.name, got, tt.want, tt.reason)
		}
	}
}

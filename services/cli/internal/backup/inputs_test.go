package backup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func configWith(name, annotations, spec string) string {
	return fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s, annotations: {%s}}, spec: {namespace: shop, %s}}`, name, annotations, spec)
}

// factsAbout describes a cluster that runs the release shop/db. state is nil if the backup has no records of that.
func factsAbout(t *testing.T, state *releaseState, saved, live []string) facts {
	release := api.ReleaseReference{Namespace: "shop", Name: "db"}
	f := facts{live: map[kube.Ref]Object{}, releaseOfConfig: map[string]api.ReleaseReference{}, installed: map[api.ReleaseReference]bool{release: true}}
	if state != nil {
		f.releases = map[api.ReleaseReference]releaseState{release: *state}
	}
	for _, manifest := range saved {
		obj := object(t, manifest)
		if f.saved, f.live[idOf(obj)] = append(f.saved, obj), nil; roleOf(obj) == serviceConfig {
			f.releaseOfConfig[obj.GetName()] = serviceconfig.WantedRelease(asServiceConfig(obj))
		}
	}
	for _, manifest := range live {
		f.live[idOf(object(t, manifest))] = object(t, manifest)
	}
	return f
}

func TestAnAbsentConfigSavesOnlyTheReleaseThatItHolds(t *testing.T) {
	held := &api.ReleaseReference{Namespace: "shop", Name: "old"}
	for want, status := range map[string]api.ServiceConfigStatus{
		"db":     {AppliedMode: api.ModeAuto},
		"db old": {AppliedMode: api.ModeAuto, Release: held},
		"":       {AppliedMode: api.ModeAbsent},
		"old":    {AppliedMode: api.ModeAbsent, Release: held},
	} {
		var names []string
		for _, release := range releasesToSave(&api.ShturvalServiceConfig{Spec: api.ServiceConfigSpec{ReleaseName: "db"}, Status: status}) {
			names = append(names, release.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInputThatWouldChangeARunningReleaseDiffers(t *testing.T) {
	const (
		from       = "valuesFrom: [{kind: Secret, name: extra, optional: true}]"
		source     = `{apiVersion: v1, kind: Secret, metadata: {name: extra, namespace: shop}}`
		definition = `{apiVersion: v1, kind: ConfigMap, metadata: {name: def, namespace: shop}, data: {secretdef: "extra: {entries: [{key: a, generator: hex}]}"}}`
		patchMode  = `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: p}, spec: {shturvalServiceConfigName: db, mode: %s}}`
		uninstalls = "uninstalls the release shop/db"
		movedOn    = "shop/db has moved on"
	)
	auto, absent, reader, other := configWith("db", "", ""), configWith("db", "", "mode: absent"), configWith("db", "", from), configWith("web", "", from)
	moved, loaded := &releaseState{movedOn: "has moved on"}, &releaseState{load: true}
	for name, tt := range map[string]struct {
		state       *releaseState
		saved, live []string
		want, why   string
	}{
		"absent":                        {nil, []string{absent}, nil, "differs", uninstalls},
		"absent by a patch":             {nil, []string{fmt.Sprintf(patchMode, "absent"), auto}, nil, "differs differs", uninstalls},
		"absent but for a patch":        {nil, []string{fmt.Sprintf(patchMode, "auto"), absent}, nil, "create create", ""},
		"absent, and switched on since": {nil, []string{absent}, []string{auto}, "differs", uninstalls},
		"absent here too":               {nil, []string{absent}, []string{absent}, "present", ""},
		"absent with its own records":   {loaded, []string{absent}, nil, "create", ""},
		"a deleted source":              {moved, []string{source, reader}, []string{reader}, "differs present", movedOn},
		"one that is named since":       {moved, []string{source, auto}, []string{reader}, "differs differs", ""},
		"one with its definition":       {moved, []string{source, definition, reader}, []string{reader}, "differs differs present", movedOn},
		"one that another config needs": {moved, []string{source, reader, other}, []string{reader}, "differs present differs", movedOn},
		"a shared source that is there": {moved, []string{source, reader, other}, []string{source, reader}, "present present create", ""},
		"a source in a new cluster":     {loaded, []string{source, definition, reader}, nil, "create create create", ""},
	} {
		f := factsAbout(t, tt.state, tt.saved, tt.live)
		var actions []string
		for _, s := range f.plan(false) {
			if actions = append(actions, string(s.Action)); s.Action == Differs && !strings.Contains(s.Why, tt.why) {
				t.Errorf("%s: %s differs because %q, want %q", name, s.Ref, s.Why, tt.why)
			}
		}
		if got := strings.Join(actions, " "); got != tt.want || f.plan(true).Count(Differs) > 0 {
			t.Errorf("%s: %s, want %s; with --overwrite %d differ", name, got, tt.want, f.plan(true).Count(Differs))
		}
	}
}

func TestARequestComesBackOnlyWithItsRecords(t *testing.T) {
	saved := configWith("db", "wheelhouse.dev/rollback: old, wheelhouse.dev/abort: old", "version: 1.0.0")
	later, held := []string{configWith("db", "", "version: 2.0.0")}, []string{configWith("db", "wheelhouse.dev/rollback: live", "version: 2.0.0")}
	moved := &releaseState{movedOn: "has moved on"}
	for name, tt := range map[string]struct {
		state     *releaseState
		live      []string
		want, why string
	}{
		"a new cluster":               {&releaseState{load: true}, nil, "old old", ""},
		"the same records":            {&releaseState{load: true}, later, "old old", "annotation wheelhouse.dev/rollback"},
		"a release that has moved on": {moved, later, " ", "without the backup's"},
		"one with a hold of its own":  {moved, held, "live ", "without the backup's"},
		"one with no config":          {moved, nil, " ", "without the backup's"},
		"an operation that has ended": {&releaseState{}, later, " ", "without the backup's"},
		"the same with no config":     {&releaseState{}, nil, "old old", ""},
		"no saved records":            {nil, nil, " ", "without the backup's"},
	} {
		s := factsAbout(t, tt.state, []string{saved}, tt.live).plan(true)[0]
		written := s.saved
		if s.live != nil {
			written = overwritten(s.saved, s.live)
		}
		asked := serviceconfig.RequestsOf(asServiceConfig(written))
		if got := asked.Rollback + " " + asked.Abort; got != tt.want || !strings.Contains(s.Why, tt.why) {
			t.Errorf("%s: %q because %q, want %q because %q", name, got, s.Why, tt.want, tt.why)
		}
	}
}

func TestARecordIsSavedWithoutItsWorker(t *testing.T) {
	record := records(t, "1:a:pending")[0]
	record.SetAnnotations(map[string]string{"wheelhouse.dev/holder": "a", "wheelhouse.dev/heartbeat": "b", "wheelhouse.dev/record": "{}"})
	if got := portable(record).GetAnnotations(); len(got) != 1 || got["wheelhouse.dev/record"] != "{}" {
		t.Errorf("got %v", got)
	}
}

package revisions

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/changelog"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// payload is a release as Helm stores it. Each hook is a pre-rollback one.
func payload(values, manifest string, hooks ...string) []byte {
	var stored []map[string]any
	for _, hook := range hooks {
		stored = append(stored, map[string]any{"manifest": hook, "events": []string{"pre-rollback"}})
	}
	data, _ := json.Marshal(map[string]any{
		"info": map[string]any{}, "chart": json.RawMessage(`{"metadata": {"name": "app", "version": "1.0.0"}}`),
		"config": json.RawMessage(values), "manifest": manifest, "hooks": stored,
	})
	return base64.StdEncoding.AppendEncode(nil, data)
}

func stored(t *testing.T, record storage.Record, body storage.Body) *revision {
	t.Helper()
	rev, err := decode(&record, body, &kube.Served{}, "ns")
	if err != nil {
		t.Fatal(err)
	}
	return rev
}

func object(kind, name, rest string) string {
	version := map[string]string{"StatefulSet": "apps/v1", "Database": "example.test/v1"}[kind]
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", cmp.Or(version, "v1"), kind, name, rest)
}

func shop(history ...*storage.Record) *Release {
	return &Release{SSC: &api.ShturvalServiceConfig{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, History: history}
}

func TestADiffMasksSecrets(t *testing.T) {
	r := shop()
	r.SSC.Spec.CustomValues = &runtime.RawExtension{Raw: []byte(`{"a": "from-ssc"}`)}
	r.Patches = []api.ShturvalServicePatch{{Spec: api.ServicePatchSpec{CustomValues: &runtime.RawExtension{Raw: []byte(`{"b": "from-patch"}`)}}}}
	older := stored(t, storage.Record{}, storage.Body{Payload: payload(`{"a": "from-ssc", "b": "from-patch", "c": "old-token", "pin": "739"}`,
		object("ConfigMap", "c", "data: {c: old-token, own: drawn-one, hook: hook-token}")+object("Secret", "s", "stringData: {k: drawn-one, short: x1z}"),
		object("Secret", "h", "data: {k: "+base64.StdEncoding.EncodeToString([]byte("hook-token"))+"}"))})
	newer := stored(t, storage.Record{Metadata: storage.Metadata{KnowsSecrets: true}}, storage.Body{
		Secrets: []string{"new-token", "looked-up", "q7"},
		Payload: payload(`{"d": "since-dropped", "e": "new-token", "f": "q7"}`,
			object("ConfigMap", "c", "data: {e: new-token, l: looked-up, own2: drawn-two}")+object("Secret", "s", "stringData: {k: drawn-two, short: y2z}")),
	})
	for _, d := range []Diff{r.diff(older, newer), r.diff(newer, older)} {
		got := fmt.Sprint(d)
		for _, secret := range []string{"old-token", "739", "drawn-", "hook-token", "aG9vay10b2tlbg", "new-token", "looked-up", "q7", "x1z", "y2z"} {
			if strings.Contains(got, secret) {
				t.Errorf("%s is in %s", secret, got)
			}
		}
		for _, shown := range []string{"from-ssc", "from-patch", "since-dropped", "ConfigMap ns/c", "Secret ns/s", "Secret ns/h"} {
			if !strings.Contains(got, shown) {
				t.Errorf("%s is not in %s", shown, got)
			}
		}
	}
}

func TestPlanRollback(t *testing.T) {
	claim := object("PersistentVolumeClaim", "data", "")
	set := func(replicas int, policy string) string {
		return object("StatefulSet", "db", fmt.Sprintf("spec: {replicas: %d, volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {%s}}", replicas, policy))
	}
	for name, tt := range map[string]struct {
		target, deployed, failed string
		untouched                bool
		leftovers                []string
		want                     string
	}{
		"a claim returns":    {target: claim, want: "CREATE PersistentVolumeClaim ns/data"},
		"a claim stays":      {target: claim, deployed: claim},
		"a claim goes":       {deployed: claim, want: "DELETE PersistentVolumeClaim ns/data, loss, approve"},
		"a claim is kept":    {deployed: object("PersistentVolumeClaim", "data, annotations: {helm.sh/resource-policy: keep}", "")},
		"a namespace stays":  {deployed: object("Namespace", "ns", "")},
		"a failed attempt's": {failed: claim, want: "DELETE PersistentVolumeClaim ns/data, loss, approve"},
		"an earlier one's":   {leftovers: []string{"v1 PersistentVolumeClaim ns/data"}, want: "DELETE PersistentVolumeClaim ns/data, loss, approve"},
		"it was not written": {failed: claim, untouched: true},
		"claims are kept":    {deployed: set(1, ""), want: "DELETE StatefulSet ns/db"},
		"claims go with it":  {deployed: set(1, "whenDeleted: Delete"), want: "DELETE StatefulSet ns/db, loss, approve"},
		"it shrinks":         {target: set(1, "whenScaled: Delete"), deployed: set(3, ""), want: "CHANGE StatefulSet ns/db, loss, approve"},
		"a custom resource":  {deployed: object("Database", "db", ""), want: "DELETE Database ns/db, approve"},
		"a restart":          {target: set(1, ""), failed: object("StatefulSet", "db", "spec: {template: {}}"), want: "CHANGE StatefulSet ns/db, restarts"},
	} {
		plan := shop().planRollback(stored(t, storage.Record{}, storage.Body{Payload: payload("{}", tt.target, object("Pod", "undo", ""))}), []*revision{
			stored(t, storage.Record{Status: storage.Deployed}, storage.Body{Payload: payload("{}", tt.deployed)}),
			stored(t, storage.Record{Status: storage.Failed, Metadata: storage.Metadata{Untouched: tt.untouched}},
				storage.Body{Payload: payload("{}", tt.failed), Leftovers: tt.leftovers}),
		})
		var facts []string
		for _, o := range plan.Objects {
			if facts = append(facts, strings.TrimPrefix(o.Operation.String(), "OPERATION_")+" "+o.Object); o.Restarts {
				facts = append(facts, "restarts")
			}
		}
		if plan.DataLoss != nil {
			facts = append(facts, "loss")
		}
		if strings.Contains(fmt.Sprint(plan.Notes), "wheelhouse approve shop") {
			facts = append(facts, "approve")
		}
		if got := strings.Join(facts, ", "); got != tt.want || len(plan.Hooks) != 1 || plan.Hooks[0].Object != "Pod ns/undo" {
			t.Errorf("%s: got %q and the hooks %v, want %q", name, got, plan.Hooks, tt.want)
		}
	}
}

func TestLastHealthy(t *testing.T) {
	ours := func(revision int, status string, lastHealthy int) *storage.Record {
		return &storage.Record{Revision: revision, Status: status, Metadata: storage.Metadata{DeployedAt: time.Unix(1, 0), LastHealthy: lastHealthy}}
	}
	first := ours(1, storage.Superseded, 0)
	for name, tt := range map[string]struct {
		history      storage.History
		judged, want int
	}{
		"the newest is healthy": {storage.History{first, ours(2, storage.Deployed, 1)}, 2, 1},
		"two bad edits":         {storage.History{first, ours(2, storage.Superseded, 1), ours(3, storage.Deployed, 1)}, 1, 1},
		"an upgrade under way":  {storage.History{first, ours(2, storage.Deployed, 1), ours(3, "pending-upgrade", 0)}, 2, 2},
		"the status was lost":   {storage.History{first, ours(2, storage.Deployed, 1)}, 0, 1},
		"Helm made the first":   {storage.History{{Revision: 1, Status: storage.Superseded}, ours(2, storage.Deployed, 0)}, 0, 1},
		"never healthy":         {storage.History{first, ours(2, storage.Deployed, 0)}, 0, 0},
		"only one":              {storage.History{ours(1, storage.Deployed, 0)}, 1, 0},
		"none":                  {},
	} {
		r := shop(tt.history...)
		r.SSC.Status.HealthyHelmRevision = tt.judged
		if got, err := r.LastHealthy(); got != tt.history.Find(tt.want) || (err != nil) != (tt.want == 0) {
			t.Errorf("%s: got %+v, %v; want revision %d", name, got, err, tt.want)
		}
	}
}

func TestChangesJoinsTheLogAndTheRecords(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.Unix(second, 0) }
	log := changelog.Log{Changes: []api.Change{
		{Revision: 1, Time: at(1), Outcome: api.OutcomeHealthy}, {Time: at(25), Outcome: api.OutcomeFailed}, {Revision: 5, Attempts: 2, Time: at(40), Outcome: api.OutcomeDeployed},
	}}
	r := shop(
		&storage.Record{Revision: 2, Status: storage.Superseded, Foreign: true, Heartbeat: at(20).Time},
		&storage.Record{Revision: 3, Status: storage.Failed, Foreign: true, Heartbeat: at(30).Time},
		&storage.Record{Revision: 4, Status: storage.Failed}, &storage.Record{Revision: 5, Status: storage.Superseded},
		&storage.Record{Revision: 6, Status: storage.Deployed, Foreign: true},
	)
	changes, err := r.changes(func(record *storage.Record) (storage.Body, error) {
		if record.Revision == 6 {
			return storage.Body{Payload: []byte("damaged")}, nil
		}
		return storage.Body{Payload: payload(fmt.Sprintf(`{"tag": %d}`, record.Revision), ""), Changelog: log.Encode()}, nil
	})
	var got string
	for _, c := range changes {
		got += fmt.Sprintln(c.Revision, c.Outcome, c.Paths, c.Kept)
	}
	const want = "1 Healthy [] false\n2 Deployed [] true\n0 Failed [] false\n3 Failed [tag] true\n5 Deployed [] true\n6 Deployed [] true\n"
	if err != nil || got != want {
		t.Errorf("got %v and\n%swant\n%s", err, got, want)
	}
}

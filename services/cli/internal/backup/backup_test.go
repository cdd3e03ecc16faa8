package backup

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func object(t *testing.T, manifest string) Object {
	t.Helper()
	objects, err := kube.Decode(manifest)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnyValueReadsBack(t *testing.T) {
	for _, value := range []any{
		"on", "1e3", "0o7", "a\r\nb", "\u0085\x7f\ufeff\u2028", "\U0001f600", " x\n\n", "a\n---\nb\n" + trailerPrefix + "0\n", int64(1<<63 - 1), 1.5, nil,
		map[string]any{"<<": map[string]any{"y": "n"}}, map[string]any{},
	} {
		obj := object(t, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: p}}`)
		obj.Object["spec"] = map[string]any{"value": value}
		data, err := Encode([]Object{obj, obj}, time.Now())
		var again []Object
		if err == nil {
			again, err = Decode(data)
		}
		if err != nil || len(again) != 2 || !sameJSON(again[1].Object, obj.Object) {
			t.Errorf("%q gives %v, %v", value, again, err)
		}
	}
}

func TestOnlyAWholeBackupIsRead(t *testing.T) {
	secret := object(t, `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: b}, data: {password: c2VjcmV0}}`)
	plain := string(must(Encode([]Object{secret, secret}, time.Now())))
	key, stranger := must(age.GenerateHybridIdentity()), must(age.GenerateHybridIdentity())
	classic := must(age.GenerateX25519Identity()) //nolint:staticcheck // users have such keys
	keyFile := filepath.Join(t.TempDir(), "key.txt")
	if err := WriteFile(keyFile, []byte("\ufeff# mine\r\n"+key.String()+"\r\n"+classic.String()+"\r\n")); err != nil {
		t.Fatal(err)
	}
	sealTo := func(key fmt.Stringer) []byte {
		return must(Seal([]byte(plain), must(Recipients([]string{key.String()}))))
	}
	sealed := sealTo(classic.Recipient())
	var armored bytes.Buffer
	w := armor.NewWriter(&armored)
	must(w.Write(sealed))
	must(0, w.Close())

	for name, tt := range map[string]struct{ content, want string }{
		"as written":         {plain, ""},
		"saved on Windows":   {"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\r\n", ""},
		"a classic key":      {string(sealed), ""},
		"a post-quantum key": {string(sealTo(key.Recipient())), ""},
		"armored":            {armored.String(), ""},
		"empty":              {"\n", "empty"},
		"other manifests":    {"apiVersion: v1\nkind: Secret\n", "does not begin"},
		"a changed byte":     {strings.Replace(plain, "c2Vj", "c2Vk", 1), "damaged"},
		"two in one":         {plain + plain, "damaged"},
		"a later format":     {strings.Replace(plain, "format 1", "format 2", 1), "not known"},
		"another key":        {string(sealTo(stranger.Recipient())), "another key"},
		"another kind":       {string(must(Encode([]Object{object(t, `{apiVersion: v1, kind: Pod}`)}, time.Now()))), "does not restore"},
	} {
		objects, err := Read(strings.NewReader(tt.content), []string{keyFile})
		if tt.want == "" && len(objects) != 2 || tt.want != "" && !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("%s: %d objects, %v; want %q", name, len(objects), err, tt.want)
		}
	}
	for _, whole := range []string{strings.TrimSpace(plain), string(sealed)} {
		for size := range len(whole) {
			if _, err := Read(strings.NewReader(whole[:size]), []string{keyFile}); err == nil {
				t.Fatalf("the first %d of %d bytes pass for a backup", size, len(whole))
			}
		}
	}
}

func TestAnEarlierFileIsReplacedByAPrivateOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.yaml")
	must(0, os.WriteFile(path, []byte("earlier"), 0o644))
	must(0, WriteFile(path, []byte("later")))
	if mode, left := must(os.Stat(path)).Mode(), must(os.ReadDir(filepath.Dir(path))); mode != 0o600 || string(must(os.ReadFile(path))) != "later" || len(left) != 1 {
		t.Errorf("the mode is %s, and the folder has %v", mode, left)
	}
}

// records reads a list such as "1:a:superseded 2:b:deployed", where a letter stands for the manifest.
func records(t *testing.T, list string) (all []Object) {
	for entry := range strings.FieldsSeq(list) {
		parts := strings.Split(entry, ":")
		payload := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"manifest":%q,"info":{"status":%q},"chart":{"metadata":{}}}`, parts[1], parts[2]))
		all = append(all, object(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, data: {release: %s},
  metadata: {name: sh.helm.release.v1.db.v%s, namespace: shop, labels: {owner: helm, name: db, version: "%[2]s"}}}`, base64.StdEncoding.EncodeToString([]byte(payload)), parts[0])))
	}
	return all
}

func TestRecordsAreLoadedOnlyUnderTheirOwnRelease(t *testing.T) {
	release := api.ReleaseReference{Namespace: "shop", Name: "db"}
	at := func(revision int) *api.ShturvalServiceConfig {
		return &api.ShturvalServiceConfig{Status: api.ServiceConfigStatus{Release: &release, HelmRevision: revision}}
	}
	for name, tt := range map[string]struct {
		live          string
		ssc           *api.ShturvalServiceConfig
		load, movedOn bool
	}{
		"a new cluster":                 {"", nil, true, false},
		"an interrupted restore":        {"5:b:pending", nil, true, false},
		"records that were deleted":     {"", at(5), true, false},
		"later ones that were deleted":  {"", at(6), false, true},
		"an uninstalled release":        {"", &api.ShturvalServiceConfig{Spec: api.ServiceConfigSpec{Mode: api.ModeAbsent}}, false, true},
		"an operation that has ended":   {"4:a:superseded 5:b:deployed", at(5), false, false},
		"an upgrade":                    {"5:b:superseded 6:c:deployed", at(6), false, true},
		"a new install":                 {"1:b:deployed", nil, false, true},
		"another release of the length": {"5:x:deployed", nil, false, true},
	} {
		got := compareRelease(release, records(t, "4:a:deployed 5:b:pending"), records(t, tt.live), tt.ssc)
		if got.load != tt.load || (got.movedOn != "") != tt.movedOn {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestDecide(t *testing.T) {
	secret := func(metadata, value string) string {
		return `{apiVersion: v1, kind: Secret, data: {a: ` + value + `}, metadata: {name: s, namespace: shop, ` + metadata + `}}`
	}
	config := func(annotations string) string {
		return `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: db, annotations: {` + annotations + `}}}`
	}
	const (
		ofRelease = "annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: shop}"
		ofHook    = "annotations: {wheelhouse.dev/hook-of: shop/db}"
		keys      = "annotations: {wheelhouse.dev/definition: stekdef/d}"
	)
	for name, tt := range map[string]struct {
		saved, live     string
		movedOn         bool
		want, overwrite Action
	}{
		"missing":                           {secret("", "x"), "", false, Create, Create},
		"with another label":                {secret("", "x"), secret("labels: {a: b}", "x"), false, Present, Present},
		"without a label":                   {secret("labels: {a: b}", "x"), secret("", "x"), false, Differs, Overwrite},
		"with another value":                {secret("", "x"), secret("", "z"), false, Differs, Overwrite},
		"ticket keys that have rotated":     {secret(keys, "x"), secret(keys, "z"), false, Present, Present},
		"of a release that has moved on":    {secret(ofRelease, "x"), "", true, Skip, Skip},
		"of a hook of such a release":       {secret(ofHook, "x"), "", true, Create, Create},
		"the missing config of one":         {config(""), "", true, Differs, Create},
		"a config that was looked at since": {config("wheelhouse.dev/reconcile: a"), config("wheelhouse.dev/reconcile: b"), true, Present, Present},
		"a config that was resumed since":   {config("wheelhouse.dev/suspend: a"), config(""), false, Differs, Overwrite},
	} {
		saved, release := object(t, tt.saved), api.ReleaseReference{Namespace: "shop", Name: "db"}
		f := facts{saved: []Object{saved}, live: map[kube.Ref]Object{}, releaseOfConfig: map[string]api.ReleaseReference{"db": release}}
		if tt.live != "" {
			f.live[idOf(saved)] = object(t, tt.live)
		}
		if tt.movedOn {
			f.releases = map[api.ReleaseReference]releaseState{release: {movedOn: "has moved on"}}
		}
		if got, forced := f.plan(false)[0].Action, f.plan(true)[0].Action; got != tt.want || forced != tt.overwrite {
			t.Errorf("%s: %s and with --overwrite %s, want %s and %s", name, got, forced, tt.want, tt.overwrite)
		}
	}
}

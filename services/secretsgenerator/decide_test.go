package secretsgenerator

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

func factsFor(t *testing.T, entries string) facts {
	t.Helper()
	secrets, err := secretdef.Parse([]byte("db: {entries: [" + entries + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	return facts{configMap: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "def", UID: "1"}}, wanted: secrets[0]}
}

func holding(value string) *corev1.Secret {
	if value == "" {
		return nil
	}
	secret := &corev1.Secret{Data: map[string][]byte{"a": []byte(value)}}
	definition.Owner{Item: secretdef.Item, Name: "def"}.Mark(&secret.ObjectMeta)
	return secret
}

func TestTheFirstSourceWins(t *testing.T) {
	const legacy = "legacy: {secret: old, key: a}"
	for _, tt := range []struct{ fields, live, kept, legacy, want string }{
		{"static: fixed, generator: hex, " + legacy, "live", "kept", "old", "fixed"},
		{`static: ""`, "live", "kept", "", ""},
		{`static: "", generator: hex`, "live", "kept", "", "live"},
		{`static: "", generator: hex, transform: sha256`, "", "kept", "", "kept"},
		{`static: "", ` + legacy, "", "", "old", "old"},
		{"generator: hex, " + legacy, "live", "kept", "old", "live"},
		{"generator: hex, " + legacy, "", "kept", "old", "kept"},
		{"generator: hex, " + legacy, "", "", "old", "old"},
		{"generator: hex, " + legacy, "", "", "", "new"},
		{"generator: hex, legacy: {secret: old, key: other}", "", "", "old", "new"},
		{legacy, "", "", "", "there is no Secret old with the key a"},
	} {
		f := factsFor(t, "{key: a, "+tt.fields+"}")
		f.live, f.kept, f.legacy = holding(tt.live), holding(tt.kept), map[string]*corev1.Secret{"old": holding(tt.legacy)}
		p, err := decide(f, func(*secretdef.Generator) []byte { return []byte("new") })
		if err != nil && !strings.Contains(err.Error(), "key a: legacy: "+tt.want) || err == nil && (string(p.secret.Data["a"]) != tt.want || string(p.kept.Data["a"]) != tt.want) {
			t.Errorf("%+v gives %+v, %v", tt, p.secret, err)
		}
	}
}

func TestTheEventNamesAMissingLegacySource(t *testing.T) {
	const wayOut = "; if an earlier value is in use, set it in Secret db"
	for _, tt := range []struct{ fields, legacy, want string }{
		{"", "", "Generated a in Secret db"},
		{"legacy: {secret: old, key: a}", "", "Generated a in Secret db; the legacy Secret old was not found" + wayOut},
		{"legacy: {secret: old, key: b}", "old", "Generated a in Secret db; the legacy Secret old has no key b" + wayOut},
	} {
		f := factsFor(t, "{key: a, generator: hex, "+tt.fields+"}")
		f.legacy = map[string]*corev1.Secret{"old": holding(tt.legacy)}
		p, err := decide(f, (*secretdef.Generator).Generate)
		if news := p.news(); err != nil || len(news) != 1 || news[0].message != tt.want {
			t.Errorf("%q gives %v, %v, want %q", tt.fields, news, err, tt.want)
		}
	}
}

func TestAServiceAccountTokenIsNeitherAdoptedNorCopied(t *testing.T) {
	token := holding("token")
	token.Type, token.Annotations = corev1.SecretTypeServiceAccountToken, map[string]string{definition.AnnotationAdopt: "true"}
	asLive := factsFor(t, "{key: a, generator: hex, legacy: {secret: old, key: a}}")
	asLegacy := asLive
	asLive.live, asLegacy.legacy = token, map[string]*corev1.Secret{"old": token}
	for _, f := range []facts{asLive, asLegacy} {
		if p, err := decide(f, (*secretdef.Generator).Generate); err == nil {
			t.Errorf("got %+v, want a refusal", p.secret)
		}
	}
}

func TestADefinitionRemovesOnlyWhatItWrote(t *testing.T) {
	for _, tt := range []struct {
		name, definition string
		deleted, stays   bool
	}{
		{"an edit", "def", false, false},
		{"an edit and a restore", "def", true, false},
		{"an adoption", "other", false, true},
		{"a restore by another definition", "other", true, true},
	} {
		first, err := decide(factsFor(t, "{key: a, generator: hex}, {key: b, generator: hex}"), (*secretdef.Generator).Generate)
		if err != nil {
			t.Fatal(err)
		}
		first.secret.Annotations[definition.AnnotationAdopt] = "true"
		f := factsFor(t, "{key: a, generator: hex}")
		f.configMap.Name, f.wanted.Delete, f.kept = tt.definition, true, first.kept
		if !tt.deleted {
			f.live = first.secret
		}
		for look := range 2 {
			p, err := decide(f, nil)
			if err != nil {
				t.Fatal(err)
			}
			if inSecret, inCopy := p.secret.Data["b"] != nil, p.kept.Data["b"] != nil; inSecret != tt.stays || inCopy != tt.stays {
				t.Errorf("%s, look %d: b is in the Secret: %t, in the copy: %t, want %t", tt.name, look, inSecret, inCopy, tt.stays)
			}
			f.live, f.kept = p.secret, p.kept
		}
	}
}

func TestAnEarlierCopyReplacesOnlyValuesThatAreNew(t *testing.T) {
	for name, tt := range map[string]struct {
		late   time.Duration
		meddle func(live *corev1.Secret)
		want   string
	}{
		"soon after":              {time.Minute, func(*corev1.Secret) {}, "old"},
		"in the same second":      {0, func(*corev1.Secret) {}, "old"},
		"before":                  {-time.Second, func(*corev1.Secret) {}, "new"},
		"long after":              {time.Hour, func(*corev1.Secret) {}, "new"},
		"after an edit by hand":   {time.Minute, func(live *corev1.Secret) { live.Data["a"] = []byte("mine") }, "mine"},
		"after a regeneration":    {time.Minute, func(live *corev1.Secret) { live.Annotations[secretdef.AnnotationRegenerate] = "a" }, "new"},
		"after the key's removal": {time.Minute, func(live *corev1.Secret) { delete(live.Data, "a") }, "old"},
	} {
		f, p := factsFor(t, "{key: a, generator: hex}"), plan{}
		look := func() {
			var err error
			if p, err = decide(f, func(*secretdef.Generator) []byte { return []byte("new") }); err != nil {
				t.Fatal(err)
			}
			f.live, f.kept = p.secret, p.kept
		}
		look()
		tt.meddle(f.live)
		look()
		f.arrival = holding("old")
		f.arrival.CreationTimestamp, f.earlier = metav1.NewTime(f.kept.CreationTimestamp.Add(tt.late)), []*corev1.Secret{f.arrival}
		look()
		if got := string(p.secret.Data["a"]); got != tt.want || string(p.kept.Data["a"]) != got || (len(f.passedOver(p.secret)) == 0) != (got == "old") {
			t.Errorf("%s: a is %q, want %q; passed over: %q", name, got, tt.want, f.passedOver(p.secret))
		}
	}
}

func TestACopyFromBeforeTheCurrentOneChangesNothing(t *testing.T) {
	f := factsFor(t, "{key: a, generator: hex}")
	created := func(value string, after time.Duration) *corev1.Secret {
		kept := holding(value)
		kept.CreationTimestamp = metav1.NewTime(time.Time{}.Add(after))
		return kept
	}
	older, restored := created("older", -time.Hour), created("restored", time.Minute)
	for _, look := range []struct {
		name    string
		arrival *corev1.Secret
		earlier []*corev1.Secret
		want    string
	}{
		{"the first look", nil, nil, "new"},
		{"its own sweep", older, []*corev1.Secret{older}, "new"},
		{"the sweep of a copy that ranks below it", restored, []*corev1.Secret{older, restored}, "new"},
		{"a restored copy still has its turn", restored, []*corev1.Secret{restored, older}, "restored"},
	} {
		f.arrival, f.earlier = look.arrival, look.earlier
		p, err := decide(f, func(*secretdef.Generator) []byte { return []byte("new") })
		if err != nil || string(p.secret.Data["a"]) != look.want {
			t.Fatalf("%s: %+v, %v; want %q", look.name, p.secret, err, look.want)
		}
		f.live, f.kept = p.secret, p.kept
	}
}

func TestDroppedKeysAreSavedOnceForEachDrop(t *testing.T) {
	now := time.Unix(2e9, 0)
	for name, tt := range map[string]struct {
		stored string
		age    time.Duration
		want   bool
	}{
		"the first try":   {"", 0, false},
		"another try":     {"a", time.Second, true},
		"another value":   {"b", time.Second, false},
		"a drop long ago": {"a", 23 * time.Hour, false},
	} {
		stored := holding(tt.stored)
		if stored != nil {
			secretdef.MarkUnused(&stored.ObjectMeta, now.Add(-tt.age))
		}
		if got := justSaved(stored, holding("a"), now); got != tt.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestNoStoredTimeEndsACopyAtOnceOrKeepsItForEver(t *testing.T) {
	const year = 8760 * time.Hour
	seen := time.Unix(2e9, 0)
	for name, tt := range map[string]struct{ marked, created, want time.Duration }{
		"just marked":              {0, -year, 24 * time.Hour},
		"marked before a restart":  {-4 * time.Hour, -year, 20 * time.Hour},
		"restored with its mark":   {-year, 0, 24 * time.Hour},
		"marked by a slow clock":   {-year, -year, time.Hour},
		"marked by a fast clock":   {year, -year, 24 * time.Hour},
		"created by a fast server": {0, year, 24 * time.Hour},
	} {
		if got := expiry(seen.Add(tt.marked), seen.Add(tt.created), seen, 24*time.Hour).Sub(seen); got != tt.want {
			t.Errorf("%s: it goes after %s, want %s", name, got, tt.want)
		}
	}
}

func TestAPublishedValueSurvivesEditsDeletionsAndCrashes(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		var live, kept *corev1.Secret
		published := map[string]string{}
		for range 40 {
			f := factsFor(t, fmt.Sprintf("{key: a, generator: hex, length: %d}, {key: k%d, generator: uuid}", 8+r.IntN(8), r.IntN(3)))
			switch roll := r.IntN(4); {
			case roll == 0:
				live = nil
			case roll == 1 && live != nil:
				delete(live.Data, "a")
			}
			f.live, f.kept = live, kept
			p, err := decide(f, (*secretdef.Generator).Generate)
			if err != nil {
				t.Fatal(err)
			}
			if kept = p.kept; r.IntN(4) == 0 {
				continue // a crash between the two writes
			}
			live = p.secret
			for key, value := range live.Data {
				if before, ok := published[key]; ok && before != string(value) {
					t.Fatalf("seed %d: %s has changed", seed, key)
				}
				published[key] = string(value)
			}
			f.live, f.kept = live, kept
			if again, _ := decide(f, nil); !equality.Semantic.DeepEqual(again.secret, live) || !equality.Semantic.DeepEqual(again.kept, kept) || len(again.news()) > 0 {
				t.Fatalf("seed %d: a second look is not at rest", seed)
			}
		}
	}
}

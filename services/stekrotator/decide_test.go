package stekrotator

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
)

func factsFor(format stekdef.Format, keep int) facts {
	return facts{
		configMap: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "def", UID: "1"}},
		set:       stekdef.Set{Name: "keys", Format: format, RotateEvery: time.Hour, Propagation: 10 * time.Minute, Keep: keep},
		now:       time.Unix(1e9, 0),
	}
}

// asServerReads follows each server's manual, and shares no code with the rotator.
func asServerReads(format stekdef.Format, secret *corev1.Secret) (encrypts string, decrypts []string) {
	switch format {
	case stekdef.Nginx:
		for i := range len(secret.Data) {
			decrypts = append(decrypts, string(secret.Data[fmt.Sprintf("stek.%d.key", i)]))
		}
		return decrypts[0], decrypts
	case stekdef.HAProxy:
		for line := range strings.Lines(string(secret.Data["stek.keys"])) {
			key, _ := base64.StdEncoding.DecodeString(line)
			decrypts = append(decrypts, string(key))
		}
		return decrypts[len(decrypts)-2], decrypts[len(decrypts)-3:]
	}
	for key := range slices.Chunk(secret.Data["stek.keys"], 80) {
		decrypts = append(decrypts, string(key))
	}
	return decrypts[len(decrypts)-1], decrypts
}

func TestInstancesThatLagByThePropagationDelayReadEachOthersTickets(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		format := []stekdef.Format{stekdef.Dnsdist, stekdef.Nginx, stekdef.HAProxy}[seed%3]
		f := factsFor(format, 2+r.IntN(4))
		if format == stekdef.HAProxy {
			f.set.Keep++
		}
		var versions []*corev1.Secret
		var times []time.Time
		for len(versions) < 20 {
			p, err := decide(f, randomKey)
			if err != nil || (p.step == rest) != equality.Semantic.DeepEqual(p.secret, f.live) {
				t.Fatalf("seed %d: step %q, %v", seed, p.step, err)
			}
			if p.step != rest {
				if n := len(versions); n > 0 && p.step != []step{promote, stage}[n%2] || n > 2 && n%2 == 1 && f.now.Sub(times[n-2]) < time.Hour {
					t.Fatalf("seed %d: write %d is %s, at %s", seed, n, p.step, f.now)
				}
				newKey, newSet := asServerReads(format, p.secret)
				if len(newSet) > f.set.Keep || format == stekdef.Nginx && len(newSet) != f.set.Keep || len(newKey) != 80 {
					t.Fatalf("seed %d: %d keys of %d bytes", seed, len(newSet), len(newKey))
				}
				// Every version that was current within the delay may still be in use.
				for i := len(versions) - 1; i >= 0; i-- {
					if oldKey, oldSet := asServerReads(format, versions[i]); !slices.Contains(oldSet, newKey) || !slices.Contains(newSet, oldKey) {
						t.Fatalf("seed %d: versions %d and %d of %s do not read each other", seed, i, len(versions), format)
					}
					if f.now.Sub(times[i]) >= f.set.Propagation {
						break
					}
				}
				versions, times = append(versions, p.secret), append(times, f.now)
			}
			// The next look is early, on time, or after an outage.
			f.live, f.now = p.secret, []time.Time{f.now.Add(time.Second), p.due, p.due, f.now.Add(50 * time.Hour)}[r.IntN(4)]
		}
	}
}

func TestOddStates(t *testing.T) {
	for name, tt := range map[string]struct {
		format  stekdef.Format
		meddle  func(*facts)
		want    step
		sameKey bool
	}{
		"GnuTLS rotates in one step": {stekdef.DnsdistGnuTLS, func(f *facts) { f.now = f.now.Add(time.Hour) }, promote, false},
		"a cut file":                 {stekdef.Dnsdist, func(f *facts) { f.live.Data["stek.keys"] = []byte("x") }, replace, false},
		"another format":             {stekdef.Nginx, func(f *facts) { f.set.Format = stekdef.Dnsdist }, replace, false},
		"a lost schedule":            {stekdef.Dnsdist, func(f *facts) { clearSchedule(f.live.Annotations) }, rest, true},
		"a schedule from the future": {stekdef.Dnsdist, func(f *facts) { f.now = f.now.Add(-999 * time.Hour) }, rest, true},
	} {
		f := factsFor(tt.format, 5)
		first, _ := decide(f, randomKey)
		f.live = first.secret.DeepCopy()
		tt.meddle(&f)
		p, err := decide(f, randomKey)
		keys := p.secret.Data["stek.keys"]
		if err != nil || p.step != tt.want || bytes.Equal(keys, first.secret.Data["stek.keys"]) != tt.sameKey ||
			len(p.secret.Data) != 1 || len(keys) != keySize(f.set.Format) || !p.due.Equal(f.now.Add(time.Hour)) {
			t.Errorf("%s: step %q, %d bytes, due %s, %v", name, p.step, len(keys), p.due, err)
		}
	}
}

func TestAStepThatEndsSessionsWaitsUntilThisProcessHasSeenTheKeys(t *testing.T) {
	for name, tt := range map[string]struct {
		format       stekdef.Format
		keep, before int // before is the number of steps so far
		want         step
	}{
		"a staging":                    {stekdef.Dnsdist, 5, 1, stage},
		"a promotion":                  {stekdef.Dnsdist, 5, 2, rest},
		"a staging that drops the old": {stekdef.Dnsdist, 2, 3, rest},
		"GnuTLS":                       {stekdef.DnsdistGnuTLS, 5, 1, rest},
	} {
		f := factsFor(tt.format, tt.keep)
		for range tt.before {
			p, _ := decide(f, randomKey)
			f.live, f.now = p.secret, f.now.Add(999*time.Hour)
		}
		f.seen = f.now
		p, _ := decide(f, randomKey)
		if p.step != tt.want || p.step == rest && !p.due.Equal(f.now.Add(f.set.Propagation)) {
			t.Errorf("%s: step %q, due in %s", name, p.step, p.due.Sub(f.now))
		}
	}
}

func TestOwnKeysAreChecked(t *testing.T) {
	raw := func(n int) []byte { return bytes.Repeat([]byte("k"), n) }
	lines := func(size, count int) []byte {
		return bytes.Repeat([]byte(base64.StdEncoding.EncodeToString(raw(size))+"\r\n"), count)
	}
	for _, tt := range []struct {
		format stekdef.Format
		data   files
		want   string // the items, or a part of the error
	}{
		{stekdef.Dnsdist, files{"stek.keys": raw(160), "note": raw(1)}, "map[stek.keys:160]"},
		{stekdef.Dnsdist, files{"any-name": raw(80)}, "map[stek.keys:80]"},
		{stekdef.Dnsdist, files{"a": raw(80), "b": raw(80)}, "an item named stek.keys"},
		{stekdef.Dnsdist, files{"stek.keys": raw(81)}, "has 81 bytes"},
		{stekdef.Dnsdist, files{"stek.keys": raw(480)}, "has 6 keys, and keep is 5"},
		{stekdef.DnsdistGnuTLS, files{"stek.keys": raw(64)}, "map[stek.keys:64]"},
		{stekdef.DnsdistGnuTLS, files{"stek.keys": raw(128)}, "only one"},
		{stekdef.Nginx, files{"a.key": raw(80), "b.key": raw(48)}, "map[stek.0.key:80 stek.1.key:48]"},
		{stekdef.Nginx, files{"stek.0.key": raw(80), "stek.1.key": raw(64)}, "64 bytes in stek.1.key"},
		{stekdef.HAProxy, files{"stek.keys": lines(48, 3)}, "map[stek.keys:195]"},
		{stekdef.HAProxy, files{"stek.keys": lines(80, 2)}, "only 2 of the 3"},
		{stekdef.HAProxy, files{"stek.keys": append(lines(80, 2), lines(48, 1)...)}, "wrong key number 3"},
	} {
		mirrored, err := checkOwn(factsFor(tt.format, 5).set, &corev1.Secret{Data: tt.data})
		sizes := map[string]int{}
		for name, content := range mirrored {
			sizes[name] = len(content)
		}
		if got := fmt.Sprint(sizes, err); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %s, want %s", tt.format, got, tt.want)
		}
	}
}

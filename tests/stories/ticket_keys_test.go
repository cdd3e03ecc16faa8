package stories

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func dnsdistKeys(secret *corev1.Secret) (keys []string) {
	for key := range slices.Chunk(secret.Data["stek.keys"], 80) {
		keys = append(keys, string(key))
	}
	return keys
}

func TestCaseRotationOverlap(t *testing.T) {
	s := withNamespace(alone(t, modulesTwice))
	since, next := time.Now(), s.secretVersions("edge")
	s.define("@-def", "stekdef", `edge: {rotateEvery: 2s, propagation: 1s}`)
	// Later stories need no keys that rotate every two seconds.
	defer s.delete("ConfigMap @-def")

	before := dnsdistKeys(next())
	for rotation := range 2 {
		staged := dnsdistKeys(next())
		if !slices.Equal(staged[1:], before) || slices.Contains(before, staged[0]) {
			t.Fatalf("rotation %d did not begin by putting one new key first", rotation)
		}
		if rotation == 0 {
			s.restart()
		}
		promoted := dnsdistKeys(next())
		if !slices.Equal(promoted, append(before, staged[0])) {
			t.Fatalf("rotation %d did not end by moving the staged key last", rotation)
		}
		if before = promoted; rotation == 0 {
			s.restart()
		}
	}
	var updates []cluster.Request
	s.eventually(func() error {
		updates = slices.DeleteFunc(s.writes(since), func(r cluster.Request) bool { return r.Verb != "update" || r.Response.Code != 200 })
		if len(updates) < 4 {
			return fmt.Errorf("the audit log has %d of 4 updates", len(updates))
		}
		return nil
	})
	for _, i := range []int{0, 2} {
		if gap := updates[i+1].Began.Sub(updates[i].Began); gap < time.Second {
			t.Errorf("a key was promoted %s after it was staged", gap)
		}
	}
}

func TestOwnTicketKeysAreCheckedAndFollowed(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "stekdef", `{edge: {stekSecret: mine}, web: {format: nginx}}`)
	s.reported("@-def", "Warning SecretNotWritten", "stekdef: edge: stekSecret: Secret mine does not exist")
	web := s.secretValue("web", "stek.4.key")

	one, two := bytes.Repeat([]byte("1"), 80), bytes.Repeat([]byte("2"), 160)
	s.ownSecret("mine", map[string][]byte{"stek.keys": one})
	s.secretHolds("edge", "stek.keys", string(one))
	s.ownSecret("mine", map[string][]byte{"stek.keys": two[:81]})
	s.reported("@-def", "Secret mine has 81 bytes")
	s.secretHolds("edge", "stek.keys", string(one))
	s.ownSecret("mine", map[string][]byte{"stek.keys": two})
	s.secretValue("edge", "stek.keys", string(one))
	s.returns("Secret edge")
	s.secretHolds("edge", "stek.keys", string(two))
	s.atRest("@-def")
	s.secretHolds("web", "stek.4.key", web)

	s.define("@-def", "stekdef", `{edge: {}, mine: {}}`)
	s.goes("Secret web")
	s.reported("@-def", "stekdef: mine: the Secret exists and was not made from this definition")
	s.secretHolds("edge", "stek.keys", string(two))
	s.delete("ConfigMap @-def")
	s.goes("Secret edge")
	s.secretHolds("mine", "stek.keys", string(two))
}

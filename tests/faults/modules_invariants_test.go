package faults

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
)

func init() {
	invariants = append(invariants,
		invariant{"a generated value never changes", generatedValuesStay},
		invariant{"a rotation is never skipped or doubled", rotationsTakeTwoSteps},
		invariant{"there are never two primaries", neverTwoPrimaries},
	)
}

var errUntested = errors.New("too little happened to tell")

func (h history) ofModules(kind, namePrefix string) []write {
	return slices.DeleteFunc(slices.Clone(h.writes), func(w write) bool {
		return w.GetNamespace() != modulesNamespace || w.GetKind() != kind || !strings.HasPrefix(w.GetName(), namePrefix)
	})
}

func generatedValuesStay(h history) error {
	first := map[[2]string]any{}
	for _, w := range h.ofModules("Secret", "generated-") {
		data, _ := w.Object["data"].(map[string]any)
		for key, value := range data {
			id := [2]string{w.GetName(), key}
			if before, seen := first[id]; seen && before != value {
				return fmt.Errorf("%s changed in %s", key, w)
			}
			first[id] = value
		}
	}
	if len(first) == 0 {
		return errUntested
	}
	return nil
}

// rotationsTakeTwoSteps reads dnsdist's file alone, and none of the rotator's own notes.
func rotationsTakeTwoSteps(h history) error {
	writes := h.ofModules("Secret", ticketKeys)
	if len(writes) < 3 {
		return errUntested
	}
	var before [][]byte
	for i, w := range writes {
		keys := slices.Collect(slices.Chunk(w.secretData("stek.keys"), 80))
		switch known := func(key []byte) bool { return len(keys) > 0 && bytes.Equal(key, keys[0]) }; {
		case i == 0:
		case len(keys) == 0 || w.deleted:
			return fmt.Errorf("the keys are gone in %s", w)
		case i%2 == 1 && (slices.ContainsFunc(before, known) || !slices.EqualFunc(keys[1:], before[max(len(before)-keysKept+1, 0):], bytes.Equal)):
			return fmt.Errorf("a staging was due in %s", w)
		case i%2 == 0 && !slices.EqualFunc(keys, slices.Concat(before[1:], before[:1]), bytes.Equal):
			return fmt.Errorf("a promotion was due in %s", w)
		}
		// One period is granted for the delay of the first write and its recording.
		if w.at.Sub(writes[0].at) < time.Duration((i+1)/2-1)*rotateEvery {
			return fmt.Errorf("rotation %d came early in %s", (i+1)/2, w)
		}
		before = keys
	}
	return nil
}

func neverTwoPrimaries(h history) error {
	primaries := map[string]map[string]bool{} // by app
	for _, w := range h.ofModules("Pod", "") {
		app := w.GetLabels()["app"]
		if delete(primaries[app], w.GetName()); w.deleted || !primary.IsPrimary(w) {
			continue
		}
		if len(primaries[app]) > 0 {
			return fmt.Errorf("%s became a primary beside %v", w, slices.Collect(maps.Keys(primaries[app])))
		}
		primaries[app] = map[string]bool{w.GetName(): true}
	}
	if len(primaries) == 0 {
		return errUntested
	}
	return nil
}

func TestEachCheckOfTheModulesCatchesItsBreak(t *testing.T) {
	began := time.Now()
	object := func(second int, kind, name, labels string, data map[string][]byte) write {
		text, err := yaml.Marshal(map[string]any{"data": data})
		obj := &unstructured.Unstructured{}
		if err == nil {
			err = yaml.Unmarshal(fmt.Appendf(text, "kind: %s\nmetadata: {name: %s, namespace: %s, labels: {%s}}", kind, name, modulesNamespace, labels), &obj.Object)
		}
		if err != nil {
			t.Fatal(err)
		}
		return write{at: began.Add(time.Duration(second) * time.Second), Unstructured: obj}
	}
	value := func(v string) write {
		return object(0, "Secret", "generated-0", "", map[string][]byte{"k0": []byte(v)})
	}
	keys := func(second int, letters string) write {
		var file []byte
		for _, letter := range []byte(letters) {
			file = append(file, bytes.Repeat([]byte{letter}, 80)...)
		}
		return object(second, "Secret", ticketKeys, "", map[string][]byte{"stek.keys": file})
	}
	pod := func(name string, isPrimary bool) write {
		return object(0, "Pod", name, fmt.Sprintf(`app: web, %s: "%t"`, primary.LabelPrimary, isPrimary), nil)
	}
	good := []write{value("a"), value("a"), keys(0, "A"), keys(3, "BA"), keys(4, "AB"), pod("a", true), pod("a", false), pod("b", true)}

	for _, tt := range []struct {
		name  string
		check func(history) error
		more  []write
		want  string
	}{
		{"a value comes back as another", generatedValuesStay, []write{value("b")}, "k0 changed"},
		{"a key encrypts without staging", rotationsTakeTwoSteps, []write{keys(6, "ABC")}, "a staging was due"},
		{"two stagings in a row", rotationsTakeTwoSteps, []write{keys(6, "CAB"), keys(9, "DAB")}, "a promotion was due"},
		{"rotations in a rush", rotationsTakeTwoSteps, []write{keys(4, "CAB"), keys(4, "ABC"), keys(5, "DBC")}, "came early"},
		{"the new label before the old is gone", neverTwoPrimaries, []write{pod("c", true), pod("b", false)}, "beside [b]"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if err := tt.check(history{writes: good}); err != nil {
				t.Fatalf("a good history is refused: %v", err)
			}
			if err := tt.check(history{writes: slices.Concat(good, tt.more)}); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want an error with %q", err, tt.want)
			}
		})
	}
}

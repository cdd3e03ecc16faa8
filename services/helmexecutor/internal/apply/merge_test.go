package apply

import (
	"encoding/json"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func TestThreeWay(t *testing.T) {
	object := func(kind, spec string) Object {
		objects, err := kube.Decode("{" + kind + ", metadata: {name: x}, spec: " + spec + "}")
		if err != nil {
			t.Fatal(err)
		}
		return objects[0]
	}
	const service, custom = "apiVersion: v1, kind: Service", "apiVersion: example.test/v1, kind: Widget"
	for _, tt := range []struct {
		name, kind          string
		originals           []string
		desired, live, want string
	}{
		{"a dropped field goes, and a foreign one stays", custom, []string{`{a: 1, b: 1}`}, `{a: 2}`, `{a: 1, b: 1, c: 1}`, `{a: 2, c: 1}`},
		{"an edit is undone, although the chart has not changed", custom, []string{`{a: 1}`}, `{a: 1}`, `{a: 9}`, `{a: 1}`},
		{"what a failed attempt set goes too", custom, []string{`{a: 1}`, `{b: 1}`}, `{c: 1}`, `{a: 1, b: 1}`, `{c: 1}`},
		{"a large integer keeps its digits", custom, []string{`{}`}, `{a: 1}`, `{b: 9007199254740993}`, `{a: 1, b: 9007199254740993}`},
		{"a built-in list merges by key", service, []string{`{ports: [{port: 1}, {port: 2}]}`}, `{ports: [{port: 1}]}`,
			`{ports: [{port: 1, nodePort: 7}, {port: 2}, {port: 3}]}`, `{ports: [{port: 1, nodePort: 7}, {port: 3}]}`},
		{"one port for two protocols stays two", service, []string{`{ports: [{port: 53, protocol: UDP}]}`},
			`{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}`, `{ports: [{port: 53, protocol: UDP}]}`,
			`{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}`},
		{"a repeated key leaves the rest of its list alone", service, []string{`{ports: [{port: 53}, {port: 53, protocol: UDP}]}`},
			`{ports: [{port: 53, protocol: UDP}]}`, `{ports: [{port: 53, protocol: TCP, nodePort: 1}, {port: 53, protocol: UDP, nodePort: 2}, {port: 9}]}`,
			`{ports: [{port: 53, protocol: UDP, nodePort: 2}, {port: 9}]}`},
		{"a foreign item keeps its place", service, []string{`{ports: [{port: 1}, {port: 2}]}`}, `{ports: [{port: 1}, {port: 2}, {port: 3}]}`,
			`{ports: [{port: 1}, {port: 9}, {port: 2}]}`, `{ports: [{port: 1}, {port: 9}, {port: 2}, {port: 3}]}`},
		{"a foreign twin would override the chart's item", service, []string{`{ports: [{port: 1}]}`}, `{ports: [{port: 1}]}`,
			`{ports: [{port: 1}, {port: 1, name: twin}]}`, `{ports: [{port: 1}]}`},
		{"an item without its key", service, []string{`{ports: [{port: 1}]}`}, `{ports: [{name: a}]}`, `{ports: [{port: 1}]}`, `{ports: [{name: a}]}`},
		{"a new null removes, and an old one does not", custom, []string{`{a: 1, b: null}`}, `{a: null, b: null}`, `{a: 1, b: 2}`, `{b: 2}`},
		{"a repair puts a list in order, with what was added to its items", custom, []string{`{l: [{a: 1}, {a: 2}]}`}, `{l: [{a: 1}, {a: 2}]}`,
			`{l: [{a: 2, id: 2}, {a: 3}, {a: 1, id: 1}]}`, `{l: [{a: 1, id: 1}, {a: 2, id: 2}]}`},
		{"a stranger's item does not pass for the chart's", custom, []string{`{l: [{to: web}]}`}, `{l: [{to: web}]}`,
			`{l: [{to: web, fault: abort}, {to: web}]}`, `{l: [{to: web}]}`},
		{"nor does another of the chart's own", custom, []string{`{l: [{op: in}, {op: in, key: a}]}`}, `{l: [{op: in}, {op: in, key: a}]}`,
			`{l: [{op: in, key: a}]}`, `{l: [{op: in}, {op: in, key: a}]}`},
		{"a field that the chart drops from an item goes", custom, []string{`{l: [{a: 1, b: 1}]}`}, `{l: [{a: 1}]}`, `{l: [{a: 1, b: 1}]}`, `{l: [{a: 1}]}`},
		{"a field newer than this build", service, []string{`{future: {a: 1}}`}, `{future: {a: 2}}`, `{future: {a: 1, b: 1}}`, `{future: {a: 2, b: 1}}`},
	} {
		var originals []Object
		for _, spec := range tt.originals {
			originals = append(originals, object(tt.kind, spec))
		}
		got := merger{}.threeWay(originals, object(tt.kind, tt.desired), object(tt.kind, tt.live))
		if len(differences(got.Object, object(tt.kind, tt.want).Object, "")) > 0 {
			text, _ := json.Marshal(got)
			t.Errorf("%s: got %s, want %s", tt.name, text, tt.want)
		}
	}
}

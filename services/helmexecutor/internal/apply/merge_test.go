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
		{"a field newer than this build", service, []string{`{future: {a: 1}}`}, `{future: {a: 2}}`, `{future: {a: 1, b: 1}}`, `{future: {a: 2, b: 1}}`},
	} {
		var originals []Object
		for _, spec := range tt.originals {
			originals = append(originals, object(tt.kind, spec))
		}
		got, err := threeWay(originals, object(tt.kind, tt.desired), object(tt.kind, tt.live), true)
		if err != nil || len(differences(got.Object, object(tt.kind, tt.want).Object, "")) > 0 {
			text, _ := json.Marshal(got)
			t.Errorf("%s: got %s, %v; want %s", tt.name, text, err, tt.want)
		}
	}
}

package objectdiff

import (
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func TestOf(t *testing.T) {
	mask := strings.NewReplacer("old-secret", "***", "new-secret", "***", "4711", "***").Replace
	for _, tt := range []struct{ kind, before, after, want string }{
		{"ConfigMap", "data: {a: b}", "data: {a: c}", "-  a: b\n+  a: c\n"},
		{"ConfigMap", "data: {a: x old-secret}", "data: {a: x new-secret}", "-  a: x *** (before)\n+  a: x *** (after)\n"},
		{"ConfigMap", "data: {a: [4711]}", "data: {a: old-secret}", "-  - '***'\n+  a: '***'\n"},
		{"ConfigMap", "data: {a: forgotten}", "data: {a: new-secret}", "-  a: '*** (before)'\n+  a: '*** (after)'\n"},
		{"ConfigMap", "data: {a: old-secret forgotten}", "data: {a: x new-secret}", "-  a: '***'\n+  a: x ***\n"},
		{"ConfigMap", `data: {a: "x\npw=forgotten\ny"}`, `data: {a: "x\npw=new-secret\ny"}`, "     x\n-    ***\n+    pw=***\n     y\n"},
		{"Pod", "env: [{name: pw, value: forgotten}]", "env: [{name: a, value: b}, {name: pw, value: new-secret}]", "-  value: '*** (before)'\n"},
		{"Pod", "args: [--pw=forgotten]", "args: [-v, --pw=new-secret]", "-- '***'\n+- -v\n+- --pw=***\n"},
		{"Secret", "data: {a: eA==, b: eA==}", "data: {a: eQ==, b: eA==}", "-  a: '*** (before)'\n+  a: '*** (after)'\n   b: '***'\n"},
		{"Secret", "type: a", "stringData: {a: x}", "+  a: '***'\n"},
	} {
		head := "---\napiVersion: v1\nkind: " + tt.kind + "\n"
		objects, err := kube.Decode(head + tt.before + "\n" + head + tt.after)
		if err != nil {
			t.Fatal(err)
		}
		if got := Of(objects[0], objects[1], mask); !strings.Contains(got, tt.want) {
			t.Errorf("from %s to %s:\n%s\nwant\n%s", tt.before, tt.after, got, tt.want)
		}
	}
}

func TestFormerSecrets(t *testing.T) {
	const head = "---\napiVersion: v1\nkind: ConfigMap\n"
	objects, err := kube.Decode(head + `data: {a: "x\npw=forgotten", b: old, c: new-secret}` + "\n" + head + `data: {a: "x\npw=new-secret", b: new, c: new-secret}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := FormerSecrets(objects[0], objects[1], strings.NewReplacer("new-secret", "***").Replace); !slices.Equal(got, []string{"pw=forgotten"}) {
		t.Errorf("got %q", got)
	}
}

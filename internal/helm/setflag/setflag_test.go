package setflag

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

func TestApply(t *testing.T) {
	const under = `{"list":["a","b"],"text":"hunter2"}`
	for _, tt := range []struct{ name, text, want string }{
		{"set", `list[1]=c,n=7,t=true,z=007,a\.b={x,y},text=null`, `{"a.b":["x","y"],"list":["a","c"],"n":7,"t":true,"text":null,"z":"007"}`},
		{"set-string", "n=7", `"n":"7"`},
		{"set-literal", "x= a,b={c} ", `"x":" a,b={c} "`},
		{"set-json", `a.b={"c":1.5},ports=[99999]`, `{"a":{"b":{"c":1.5}},"list":["a","b"],"ports":[99999]`},
		{"set-json", ` {"list":[1]}`, `{"list":[1],"text":"hunter2"}`},
		{"set-json", `{"list":`, "not JSON"},
		{"set", "", under},
		{"set", "lone", `key "lone" has no value; write it as`},
		{"set", "text.a=1", "a path leads through"},
		{"set", "text[0]=1", "a path leads through"},
		{"set-literal", "list.a=1", "a path leads through"},
		{"set", `a[60000][6\0000]=1`, "indexes add up"},
		{"set-literal", "a[99999999999999999999]=1", "indexes add up"},
	} {
		base, _ := values.FromJSON([]byte(under))
		merged, err := Flag{tt.name, tt.text}.Apply(base)
		if got := fmt.Sprintf("%s %v", values.Canonical(merged), err); !strings.Contains(got, tt.want) || err != nil && strings.Contains(got, "hunter2") {
			t.Errorf("--%s %s gives %s, want %s", tt.name, tt.text, got, tt.want)
		}
		if after := string(values.Canonical(base)); after != under {
			t.Errorf("--%s %s has changed its input to %s", tt.name, tt.text, after)
		}
	}
}

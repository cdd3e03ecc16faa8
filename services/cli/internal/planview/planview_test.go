package planview

import (
	"strings"
	"testing"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

func TestMarkdownKeepsAChartsTextInItsPlace(t *testing.T) {
	var out strings.Builder
	Markdown(terminal.New(&out), &apiv1.PlanResponse{
		Refusal: "a `b`\n# c", Objects: []*apiv1.ObjectChange{{Object: "Role <b>", Diff: " ```\n+x\n"}},
	})
	for _, want := range []string{"`` a `b`\\u000a# c ``\n", "Role &lt;b&gt;", "````diff\n ```\n+x\n````\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

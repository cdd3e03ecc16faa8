package renderer

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
)

func TestARenderFailsAloneAtALimit(t *testing.T) {
	small, brief := Limits{Timeout: roomy.Timeout, Memory: 192 << 20}, Limits{Timeout: 300 * time.Millisecond, Memory: roomy.Memory}
	for _, tt := range []struct {
		name, template string
		limits         Limits
		own            time.Duration
		want           []string
	}{
		{"a growing list", "{{ until 10000000000 }}", small, 0, []string{"memory", "192Mi", "raise --render-memory"}},
		{"one large string", `kind: A # {{ repeat 600000000 "x" | len }}`, small, 0, []string{"memory", "192Mi"}},
		{"hidden recursion", `{{ tpl (get .Values "text") . }}`, roomy, 0, []string{"stack limit", "tpl"}},
		{"a loop", spin, brief, time.Hour, []string{"300ms", "raise --render-timeout"}},
		{"the owner's timeout", spin, roomy, 200 * time.Millisecond, []string{"200ms", "raise spec.timeout"}},
		{"a large result", `{{ repeat 70000000 "x" }}`, Limits{Timeout: roomy.Timeout, Memory: 2 << 30}, 0, []string{"64Mi"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p, job := newPool(t, tt.limits), jobOf(t, "a", tt.template)
			job.Chart = chartOf(t, "Chart.yaml", metadata("app"), "templates/NOTES.txt", "{{ tpl .Values.text . }}")
			job.Timeout = tt.own
			_, err := p.Render(t.Context(), job)
			if _, ok := errors.AsType[*LimitError](err); !ok {
				t.Fatalf("got %.300v, want a LimitError", err)
			}
			for _, want := range tt.want {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("%q lacks %q", err, want)
				}
			}
			p.limits.Timeout = roomy.Timeout
			mustRender(t, p, jobOf(t, "a", plain))
		})
	}
}

func TestWhatHelmAllowsFitsTheLimits(t *testing.T) {
	p := newPool(t, roomy)
	mustRender(t, p, jobOf(t, "large", `kind: A # {{ repeat 220000000 "x" | len }}`))
	mustRender(t, p, jobOf(t, "deep", `{{ define "f" }}{{ if . }}{{ with . }}{{ include "f" (sub . 1) | trim }}{{ end }}{{ end }}{{ end }}{{ include "f" 1000 }}`))
}

func TestTheChildrenFitTheChartsMemoryLimit(t *testing.T) {
	var settings host.Settings
	settings.Bind(pflag.NewFlagSet("", pflag.PanicOnError))
	var values struct {
		Services map[string]struct{ Resources corev1.ResourceRequirements }
	}
	text, err := os.ReadFile("../../../charts/shturval-services/values.yaml")
	if err = errors.Join(err, yaml.Unmarshal(text, &values)); err != nil {
		t.Fatal(err)
	}
	limits := Limits{Memory: settings.RenderMemory.Value()}
	if extra := limits.Total() - limits.Memory; extra > 512<<20 {
		t.Errorf("the children take %d MiB beside --render-memory; the chart and the manual count on 512", extra>>20)
	}
	container := values.Services["helm-executor"].Resources.Limits[corev1.ResourceMemory]
	if left := container.Value() - limits.Total(); left < 1<<30 {
		t.Errorf("the children leave the executor %d MiB, want 1024", left>>20)
	}
}

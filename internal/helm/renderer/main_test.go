package renderer

import (
	"context"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	m.Run()
}

const (
	// begin tells a job's Lookup that the templates run.
	begin = `{{ $_ := lookup "v1" "Namespace" "" "begin" }}`
	spin  = `{{ $all := until 100000 }}{{ range $all }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}{{ end }}`
	plain = "kind: ConfigMap"
)

var roomy = Limits{Timeout: 2 * time.Minute, Memory: 512 << 20}

func newPool(t testing.TB, limits Limits) *Pool {
	p := NewPool(limits)
	p.quick.idleAfter, p.large.idleAfter = time.Hour, time.Hour
	t.Cleanup(p.Close)
	return p
}

// chartOf takes pairs of path and content.
func chartOf(t testing.TB, files ...string) *helm.Chart {
	var buffered []*loader.BufferedFile
	for i := 0; i < len(files); i += 2 {
		buffered = append(buffered, &loader.BufferedFile{Name: files[i], Data: []byte(files[i+1])})
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		t.Fatal(err)
	}
	return helm.Loaded(loaded)
}

func metadata(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

// jobOf renders a template that is given as a value, so that another template is another input.
func jobOf(t testing.TB, owner, template string) Job {
	return Job{Owner: owner, Request: helm.Request{
		Chart:   chartOf(t, "Chart.yaml", metadata("app"), "templates/a.yaml", "{{ tpl .Values.text . }}"),
		Release: api.ReleaseReference{Name: owner, Namespace: "n"}, Values: map[string]any{"text": template},
	}}
}

// onLookup returns a job that calls do for each lookup, which then finds nothing.
func onLookup(job Job, do func(ctx context.Context)) Job {
	job.Lookup = func(ctx context.Context, _ helm.LookupKey) ([]byte, error) {
		do(ctx)
		return nil, nil
	}
	return job
}

func mustRender(t testing.TB, p *Pool, job Job) helm.Result {
	t.Helper()
	result, err := p.Render(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// start renders in the background.
func start(ctx context.Context, p *Pool, job Job) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := p.Render(ctx, job)
		done <- err
	}()
	return done
}

// warmChild returns the child that the next render will get.
func warmChild(t *testing.T, p *Pool) *child {
	t.Helper()
	mustRender(t, p, jobOf(t, "warm", plain))
	p.quick.mu.Lock()
	defer p.quick.mu.Unlock()
	if len(p.quick.idle) != 1 {
		t.Fatalf("%d children are idle, want 1", len(p.quick.idle))
	}
	return p.quick.idle[0]
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *child) gone() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

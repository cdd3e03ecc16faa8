package stories

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// traceID is that of a service config's last change.
func (s *story) traceID(name string) string {
	s.Helper()
	parts := strings.Split(s.field("SSC "+name, "status.traceparent"), "-")
	if len(parts) != 4 {
		s.Fatalf("status.traceparent is %q", parts)
	}
	return parts[1]
}

// oneTrace checks that spans form one tree, from so many processes, and have every step of an upgrade.
func (s *story) oneTrace(spans map[string]span, processes int) error {
	var roots, names []string
	pids := map[int64]bool{}
	for _, sp := range spans {
		name := "[" + sp.service + ": " + sp.Name + "]"
		names, pids[sp.pid] = append(names, name), true
		parent, connected := spans[string(sp.ParentSpanId)]
		if !connected {
			roots = append(roots, name)
		}
		if sp.Kind == tracepb.Span_SPAN_KIND_CONSUMER &&
			(connected && parent.Kind != tracepb.Span_SPAN_KIND_PRODUCER || attribute(sp.Attributes, "messaging.system").GetStringValue() != "nats") {
			return fmt.Errorf("%s is no NATS consumer below a producer", name)
		}
	}
	if fmt.Sprint(roots) != "[[watcher: send patch-merger]]" || len(pids) != processes {
		return fmt.Errorf("the trace has the roots %s and %d processes, want one root in the watcher and %d", roots, len(pids), processes)
	}
	return s.holds(fmt.Sprint(names), "[patch-merger: process patch-merger]", "[helm-executor: queue wait]", "[helm-executor: lock wait]",
		"[helm-executor: download]", "[helm-executor: render]", "[helm-executor: check]", "[helm-executor: hooks pre-upgrade]",
		"[helm-executor: apply]", "[health-prober: judge health]")
}

func TestOneEditIsOneTrace(t *testing.T) {
	for protocol, serve := range map[string][]string{"grpc": {"watcher", "patch-merger", "helm-executor", "health-prober"}, "http/protobuf": nil} {
		t.Run(protocol, func(t *testing.T) {
			received, env := collect(t, protocol)
			s := alone(t, cluster.Layout{Serve: serve, Env: env}, app,
				app.With("1.1.0", files{"templates/hook.yaml": hook("pre-upgrade")}),
				app.With("1.2.0", files{"templates/bad.yaml": `{{ fail "out of order" }}`}))
			s.running("@", "")
			install := s.traceID("@")

			s.running("@", "version: 1.1.0")
			upgrade := s.traceID("@")
			if upgrade == install {
				t.Fatal("the edit has no trace of its own")
			}
			s.eventually(func() error { return s.oneTrace(received.trace(upgrade), max(len(serve), 1)) })
			s.must(s.holds(s.wheelhouse.Serving("helm-executor")[0].Output(), `"trace_id":"`+upgrade))

			s.ssc("@", "version: 1.2.0")
			s.gets("SSC @", "status.appliedGeneration", "3")
			s.eventually(func() error {
				for _, sp := range received.trace(s.traceID("@")) {
					if sp.Name == "render" && sp.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR {
						return s.holds(sp.Status.Message, "out of order")
					}
				}
				return errors.New("no span of a render holds an error")
			})
		})
	}
}

func TestACollectorThatNeverAnswersHoldsNothingUp(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	// The first export outlasts the story, and the queue behind it is full at once.
	s := alone(t, cluster.Layout{Env: []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + silent.Addr().String(), "OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000",
		"OTEL_BSP_MAX_QUEUE_SIZE=1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1",
	}}, app)
	s.running("@", "")
	s.must(s.wheelhouse.Stop())
}

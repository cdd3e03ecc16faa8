// Package telemetry sets up logs, traces and metrics.
package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
)

// Scope is the instrumentation scope of wheelhouse's spans.
const Scope = "github.com/wheelhouse-operator/wheelhouse"

// NewProvider traces one service. Spans are exported when an OTLP endpoint is
// set in the standard OTEL_* variables; without one, they still give logs and
// statuses a trace id. Trouble with tracing is logged, and stops nothing.
func NewProvider(ctx context.Context, service string, log *slog.Logger) *sdktrace.TracerProvider {
	res, err := resource.New(ctx, resource.WithHost(), resource.WithProcessPID(), resource.WithFromEnv(), resource.WithAttributes(attribute.String("service.name", service)))
	if err != nil {
		log.Warn("spans lack some resource attributes", "error", err)
	}
	opts := []sdktrace.TracerProviderOption{sdktrace.WithResource(res)}
	if exporting() {
		if exporter, err := newExporter(ctx); err != nil {
			log.Warn("no span is exported; correct the OTEL_EXPORTER_OTLP_* variables", "error", err)
		} else {
			// The batcher drops spans when its queue is full, so a collector that is away slows nothing.
			opts = append(opts, sdktrace.WithBatcher(exporter))
		}
	}
	return sdktrace.NewTracerProvider(opts...)
}

func exporting() bool {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return false
	}
	return otlpSetting("ENDPOINT") != "" || os.Getenv("OTEL_TRACES_EXPORTER") == "otlp"
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	if otlpSetting("PROTOCOL") == "grpc" {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

// Start begins a span below the one in ctx, in the same service.
func Start(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	return trace.SpanFromContext(ctx).TracerProvider().Tracer(Scope).Start(ctx, name, trace.WithAttributes(attributes...))
}

// Step runs do in a span of its own, times it, and records its error with
// secrets masked. The name is a metric's label, so it must not hold an object's.
func Step(ctx context.Context, name string, do func(context.Context) error) error {
	ctx, span := Start(ctx, name)
	began := time.Now()
	err := do(ctx)
	stepTime.WithLabelValues(name, Result(err == nil)).Observe(time.Since(began).Seconds())
	End(span, redact.Error(ctx, err))
	return err
}

// Continue begins a span in the trace of a stored traceparent, linked to the
// span in ctx. Folding drops events, so the trace of a change is kept in the
// object's status. Without a traceparent it is Start.
func Continue(ctx context.Context, name, traceparent string) (context.Context, trace.Span) {
	woken := trace.SpanFromContext(ctx)
	stored := WithTraceparent(ctx, traceparent)
	if trace.SpanContextFromContext(stored).TraceID() == woken.SpanContext().TraceID() {
		return Start(ctx, name)
	}
	return woken.TracerProvider().Tracer(Scope).Start(stored, name, trace.WithLinks(trace.Link{SpanContext: woken.SpanContext()}))
}

// End ends a span, and records err on it. The error must hold no secret.
func End(span trace.Span, err error) {
	if err != nil {
		span.RecordError(err)
		span.SetAttributes(attribute.String("error.type", cmp.Or(string(apierrors.ReasonForError(err)), "_OTHER")))
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// Traceparent returns the W3C trace context of ctx, or "".
func Traceparent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// WithTraceparent makes a W3C trace context the parent of new spans. One that
// is empty or malformed changes nothing.
func WithTraceparent(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

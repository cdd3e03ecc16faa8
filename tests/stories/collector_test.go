package stories

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// collector receives OTLP.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []span
}

type span struct {
	*tracepb.Span
	service string
	pid     int64
}

// collect starts a collector, and returns the variables that point wheelhouse at it.
func collect(t *testing.T, protocol string) (*collector, []string) {
	c, env := &collector{}, []string{"OTEL_BSP_SCHEDULE_DELAY=50", "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol}
	if protocol == "grpc" {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		otlp.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(socket) }()
		t.Cleanup(server.Stop)
		return c, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+socket.Addr().String())
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request otlp.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = c.Export(r.Context(), &request)
	}))
	t.Cleanup(server.Close)
	return c, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, from := range request.ResourceSpans {
		resource := from.Resource.Attributes
		for _, scope := range from.ScopeSpans {
			for _, s := range scope.Spans {
				c.spans = append(c.spans, span{s, attribute(resource, "service.name").GetStringValue(), attribute(resource, "process.pid").GetIntValue()})
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// trace returns a trace's spans by their ids.
func (c *collector) trace(id string) map[string]span {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[string]span{}
	for _, s := range c.spans {
		if hex.EncodeToString(s.TraceId) == id {
			found[string(s.SpanId)] = s
		}
	}
	return found
}

func attribute(all []*common.KeyValue, key string) *common.AnyValue {
	for _, a := range all {
		if a.Key == key {
			return a.Value
		}
	}
	return nil
}

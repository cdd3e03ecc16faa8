package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"
	"github.com/klauspost/compress/gzhttp"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	"github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1/webv1connect"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/answer"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
	"github.com/wheelhouse-operator/wheelhouse/services/web/page"
)

const (
	// policy lets the page load its own files alone, and makes the browser refuse to turn any text into markup.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

	maxRequest = 64 << 10
	// answerWithin allows for the executor's own limit on a plan.
	answerWithin = 4 * time.Minute
	// checkLoginEvery is how long a call may outlast its login, and lastWrite how long it then has to say so.
	checkLoginEvery, lastWrite = 5 * time.Second, 5 * time.Second
)

var callTime = telemetry.Durations("wheelhouse_web_call_duration_seconds", "Time to answer one call of the web page.", "call", "result")

// site is the page with its API, behind one way of logging in.
type site struct {
	// hosts are the values of the header Host that it answers to. Any other may be a name that a stranger has pointed here.
	hosts    []string
	identify login.Identify
	logins   webv1connect.LoginServiceHandler
	answers  *answer.Server
	tracer   trace.Tracer
}

// routes has the page's files, which hold no data and need no login, and the API.
func (s site) routes() *http.ServeMux {
	options := connect.WithHandlerOptions(connect.WithReadMaxBytes(maxRequest), connect.WithInterceptors(calls{s.tracer}))
	mux := http.NewServeMux()
	prefix, handler := webv1connect.NewPageServiceHandler(s.answers, options)
	mux.Handle(prefix, s.loggedIn(handler))
	mux.Handle(webv1connect.NewLoginServiceHandler(s.logins, options))
	files := http.FileServerFS(page.Files())
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The files have no dates, so a browser could not tell that a new version has come.
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
	return mux
}

func (s site) loggedIn(next http.Handler) http.Handler {
	refusals := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		person, err := s.identify(r)
		if err != nil {
			// A stream's own way to fail has the status 200, which a proxy's log would show as a success.
			unary := r.Clone(r.Context())
			unary.Header.Set("Content-Type", "application/json")
			_ = refusals.Write(w, unary, coded(err)) // the browser has gone
			return
		}
		ctx, end := context.WithCancelCause(login.With(r.Context(), person))
		var checking sync.WaitGroup
		defer checking.Wait()
		defer end(nil)
		// The handler writes to the request's headers.
		asSent := r.Clone(ctx)
		checking.Go(func() {
			if s.outlastsLogin(asSent) {
				end(login.ErrNone)
				// A browser that has stopped reading would keep its stream's place.
				_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(lastWrite)) // the connection has closed
			}
		})
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// outlastsLogin waits until a request or its login ends. A new key ends a login before its time.
func (s site) outlastsLogin(r *http.Request) bool {
	for check := time.Tick(checkLoginEvery); ; {
		select {
		case <-r.Context().Done():
			return false
		case <-check:
			if _, err := s.identify(r); errors.Is(err, login.ErrNone) {
				return true
			}
		}
	}
}

// guard refuses other hosts and other origins, and sets the headers of every answer.
func (s site) guard(next http.Handler) http.Handler {
	// Connect alone would read a body to its end before it refuses it.
	next = http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(gzhttp.GzipHandler(next)), maxRequest)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"X-Accel-Buffering": "no", // nginx would hold the stream back
		} {
			w.Header().Set(name, value)
		}
		if !slices.Contains(s.hosts, strings.ToLower(r.Host)) {
			http.Error(w, "This page answers as "+s.hosts[0]+" alone.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// calls bounds, times and traces each call, and gives its error the code by which the page chooses what to show.
type calls struct{ tracer trace.Tracer }

func (c calls) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		ctx, cancel := context.WithTimeout(ctx, answerWithin)
		defer cancel()
		name, began := path.Base(request.Spec().Procedure), time.Now()
		ctx, span := c.tracer.Start(ctx, name)
		response, err := next(ctx, request)
		callTime.WithLabelValues(name, telemetry.Result(err == nil)).Observe(time.Since(began).Seconds())
		telemetry.End(span, err)
		return response, coded(err)
	}
}

func (calls) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

func (calls) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		err := next(ctx, conn)
		if cause := context.Cause(ctx); errors.Is(cause, login.ErrNone) {
			err = cause
		}
		return coded(err)
	}
}

func coded(err error) error {
	if _, has := errors.AsType[*connect.Error](err); has || err == nil {
		return err
	}
	code := connect.CodeFailedPrecondition
	switch _, unreachable := errors.AsType[net.Error](err); {
	case errors.Is(err, login.ErrNone):
		code = connect.CodeUnauthenticated
	case apierrors.IsUnauthorized(err):
		code, err = connect.CodeUnauthenticated, errors.New("the cluster no longer accepts your login")
	case apierrors.IsForbidden(err):
		code = connect.CodePermissionDenied
	case apierrors.IsNotFound(err):
		code = connect.CodeNotFound
	case unreachable:
		code = connect.CodeUnavailable
	}
	return connect.NewError(code, errors.New(kube.Printable(err.Error())))
}

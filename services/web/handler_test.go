package web

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"connectrpc.com/connect"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1/webv1connect"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/answer"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
)

type withDeadline struct {
	http.ResponseWriter
	deadline time.Time
}

func (w *withDeadline) SetWriteDeadline(t time.Time) error {
	w.deadline = t
	return nil
}

func TestAStreamEndsWithItsLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newKey := time.Now().Add(time.Minute)
		s := site{hosts: []string{"example.com"}, identify: func(*http.Request) (login.Person, error) {
			if time.Now().Before(newKey) {
				return login.Person{}, nil
			}
			return login.Person{}, login.ErrNone
		}}
		stream := calls{}.WrapStreamingHandler(func(ctx context.Context, _ connect.StreamingHandlerConn) error {
			<-ctx.Done()
			return nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var err error
		w := &withDeadline{ResponseWriter: httptest.NewRecorder()}
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil)
		request.Header.Set("Accept-Encoding", "gzip")
		s.guard(s.loggedIn(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { err = stream(r.Context(), nil) }))).ServeHTTP(w, request)
		if late := time.Since(newKey); late < 0 || late > checkLoginEvery || connect.CodeOf(err) != connect.CodeUnauthenticated || w.deadline.IsZero() {
			t.Errorf("it ended %s after its login, with %v and the deadline %s", late, err, w.deadline)
		}
	})
}

func TestALargeRequestIsRefusedUnread(t *testing.T) {
	s := site{hosts: []string{"example.com"}, logins: &login.Sessions{}, answers: &answer.Server{}, tracer: noop.Tracer{}}
	body, w := strings.NewReader(strings.Repeat(" ", 10*maxRequest)), httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, webv1connect.LoginServiceLogInProcedure, io.NopCloser(body))
	request.Header.Set("Content-Type", "application/json")
	s.guard(s.routes()).ServeHTTP(w, request)
	if !strings.Contains(w.Body.String(), "resource_exhausted") || body.Len() < 8*maxRequest {
		t.Errorf("%d bytes are unread, and the answer is %s", body.Len(), w.Body)
	}
}

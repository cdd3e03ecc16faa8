// Package fence stops a worker from writing once it has lost its right to.
//
// Whoever grants the right puts a check in the context, and the Kubernetes
// client's transport runs it before every write.
package fence

import (
	"context"
	"fmt"
	"net/http"
)

type key struct{}

// With returns a context whose writes must pass check. It replaces an earlier
// check; a nil one lets every write through.
func With(ctx context.Context, check func(context.Context) error) context.Context {
	return context.WithValue(ctx, key{}, check)
}

// Transport runs the check of a request's context before it sends a write.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if check, _ := ctx.Value(key{}).(func(context.Context) error); check != nil && req.Method != http.MethodGet {
		// The check may itself have to write.
		if err := check(With(ctx, nil)); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, fmt.Errorf("write withheld: %w", err)
		}
	}
	return t.next.RoundTrip(req)
}

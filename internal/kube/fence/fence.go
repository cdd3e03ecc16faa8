// Package fence stops a worker from writing once it has lost its right to.
//
// Whoever grants the right puts a check in the context, and the Kubernetes
// client's transport runs it before every write.
package fence

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

type key struct{}

// With returns a context whose writes must pass check. It replaces an earlier
// check; a nil one lets every write through.
func With(ctx context.Context, check func(context.Context) error) context.Context {
	return context.WithValue(ctx, key{}, check)
}

// Also returns a context whose writes must pass check, after the one that it has.
func Also(ctx context.Context, check func(context.Context) error) context.Context {
	earlier, _ := ctx.Value(key{}).(func(context.Context) error)
	return With(ctx, func(ctx context.Context) error {
		if earlier != nil {
			if err := earlier(ctx); err != nil {
				return err
			}
		}
		return check(ctx)
	})
}

// Transport runs the check of a request's context before it sends a write.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if check, _ := ctx.Value(key{}).(func(context.Context) error); check != nil && req.Method != http.MethodGet {
		// The check may itself have to write.
		if err := check(With(ctx, nil)); err != nil {
			return withhold(req, err)
		}
	}
	return t.next.RoundTrip(req)
}

// DryRunOnly withholds every write that is not a dry run.
func DryRunOnly(next http.RoundTripper) http.RoundTripper { return dryRunOnly{next} }

type dryRunOnly struct{ next http.RoundTripper }

func (t dryRunOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	// The server reads the options of a deletion from its body, and then ignores the query.
	if req.Method != http.MethodGet && (req.Method == http.MethodDelete || req.URL.Query().Get("dryRun") != "All") {
		return withhold(req, errors.New("this client makes only dry runs"))
	}
	return t.next.RoundTrip(req)
}

func withhold(req *http.Request, why error) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, fmt.Errorf("write withheld: %w", why)
}

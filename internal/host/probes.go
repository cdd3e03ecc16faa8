package host

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// serveProbes answers /healthz while the process runs, and /readyz while every service is at work.
func serveProbes(address string, envs []*Env) (stop func(), err error) {
	if address == "0" || address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on --health-probe-bind-address (choose another, or 0 for none): %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		var problems []error
		for _, env := range envs {
			problems = append(problems, env.readiness())
		}
		if err := errors.Join(problems...); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it returns when stop closes it
	return func() { _ = server.Close() }, nil
}

package host

import (
	"errors"
	"fmt"
	"net/http"
)

// probes answers /healthz while the process runs, and /readyz while every service is at work.
func probes(envs []*Env) http.Handler {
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
	return mux
}

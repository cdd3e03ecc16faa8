package host

import (
	"net/http"
	"net/http/pprof"
)

// profiles serves Go's profiles. It leaves out the command line, where --nats-url may hold a password.
func profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

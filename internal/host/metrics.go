package host

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

const metricsPath = "/metrics"

var (
	serviceReady  = prometheus.NewDesc("wheelhouse_service_ready", "1 while a service is at work, or on standby.", []string{"component"}, nil)
	serviceActive = prometheus.NewDesc("wheelhouse_service_active", "0 while a service waits for its Lease.", []string{"component"}, nil)
)

// serveMetrics starts the metrics server.
func serveMetrics(settings *Settings, envs []*Env) (*http.Server, error) {
	telemetry.OnScrape(func(out chan<- prometheus.Metric) {
		for _, env := range envs {
			out <- prometheus.MustNewConstMetric(serviceReady, prometheus.GaugeValue, telemetry.Flag(env.readiness() == nil), env.name)
			out <- prometheus.MustNewConstMetric(serviceActive, prometheus.GaugeValue, telemetry.Flag(env.active.Load()), env.name)
		}
	})
	mux := http.NewServeMux()
	mux.Handle("GET "+metricsPath, promhttp.Handler())
	listener := Listener{Flag: "metrics-bind-address", Address: settings.MetricsAddress, Handler: mux}
	if settings.MetricsSecure {
		var err error
		if listener.Certificate, err = metricsCertificate(settings.MetricsCert); err != nil {
			return nil, err
		}
		listener.Handler = envs[0].guard(mux)
	}
	return settings.Listen(listener, envs[0].Log)
}

func metricsCertificate(files CertFiles) (certs.Source, error) {
	if files.Dir != "" {
		return files.Source()
	}
	pair, err := certs.Issue(certs.Request{Name: "wheelhouse", Hosts: []string{"localhost", "127.0.0.1"}, Lifetime: 10 * 365 * 24 * time.Hour}, nil, time.Now())
	if err != nil {
		return nil, err
	}
	cert, err := pair.TLS()
	return func() (*tls.Certificate, error) { return cert, nil }, err
}

// guard lets in those whom Kubernetes would let get its own /metrics.
func (e *Env) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		access := kube.Access{URL: &authorizationv1.NonResourceAttributes{Path: metricsPath, Verb: "get"}}
		switch _, err := kube.Authorize(r.Context(), e.Kube, bearerToken(r), access); {
		case errors.Is(err, kube.ErrUnauthenticated):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send a valid Kubernetes token as a bearer token", http.StatusUnauthorized)
		case errors.Is(err, kube.ErrForbidden):
			http.Error(w, "the caller needs a ClusterRole that allows get on the URL "+metricsPath, http.StatusForbidden)
		case err != nil:
			e.Log.Warn("cannot check who asks for metrics", "error", err)
			http.Error(w, "the token cannot be checked now", http.StatusServiceUnavailable)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// bearerToken is empty if the request has none.
func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

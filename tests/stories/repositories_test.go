package stories

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func (s *story) requestRefresh(name string) {
	s.Helper()
	s.patch("Repo "+name, fmt.Sprintf(`metadata: {annotations: {wheelhouse.dev/reconcile: "%d"}}`, time.Now().UnixNano()))
}

func requireLogin(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if user, password, _ := r.BasicAuth(); user != "robot$a+b" || password != "planted-password" {
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	next.ServeHTTP(w, r)
}

func TestVersionsAndRanges(t *testing.T) {
	s := together(t, app, app.With("1.10.0", nil), app.With("1.2.0", nil), app.With("2.0.0", nil), app.With("3.0.0-rc.1", nil))
	s.repoConfig("@", "interval: 5s\nurl: "+s.repo.URL+"/index.yaml")
	s.repoConfig("@-slash", "url: "+s.repo.URL+"/")
	s.ssc("@-range", `version: 1.x`)
	s.ssc("@-newest", `{version: "", reponame: "@-slash"}`)
	s.gets("SSC @-range", "status.currentVersion", "1.10.0")
	s.gets("SSC @-newest", "status.currentVersion", "2.0.0")

	// A version that the index did not have is found without waiting for the interval of ten minutes.
	s.publish(app.With("1.11.0", nil))
	s.running("@-exact", `{version: 1.11.0, reponame: "@-slash"}`)
	s.gets("SSC @-range", "status.currentVersion", "1.11.0")

	s.ready("@-range")
	s.quietly("@-range", func() {
		before := s.field("Repo @", "status.revision")
		s.repo.Withdraw("app", "1.11.0")
		s.eventually(func() error {
			if s.field("Repo @", "status.revision") == before {
				return fmt.Errorf("the index has not been refreshed")
			}
			return nil
		})
	})
	s.ready("@-range")
}

func TestAnUnknownVersionRefreshesTheIndexAtMostEveryFiveSeconds(t *testing.T) {
	s := together(t, app)
	began := time.Now()
	for i := range 10 {
		s.ssc(fmt.Sprint("@-", i), `version: 7.0.0`)
		s.says(fmt.Sprint("SSC @-", i), "Install", "ErrorInstallService", "7.0.0")
	}
	s.publish(app.With("7.0.0", nil))
	s.ready("@-9")
	if got, most := s.repo.Requests("index.yaml"), int(time.Since(began)/(5*time.Second))+2; got > most {
		t.Errorf("the index was fetched %d times, want at most %d", got, most)
	}
}

func TestRepositoryLogins(t *testing.T) {
	s := together(t)
	s.publish(app)
	s.repo.Intercept(requireLogin)
	s.repoConfig("@", "{username: robot$a+b, password: wrong, url: \""+s.repo.URL+"\"}")
	s.ssc("@-web", ``)
	s.says("Repo @", "Install", "RepoAddOrUpdate", "401", "username and password")
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo")
	s.says("SSC @-web", "Install", "RuntimeRepositoryNotReady", "401")

	s.repoConfig("@", "{username: robot$a+b, password: planted-password, url: \""+s.repo.URL+"\"}")
	s.ready("@-web")
	s.has("Repo @", "status.ready", "true")
	s.has("Repo @", "metadata.finalizers", `["ops.shturval.tech/finalizer"]`)

	s.repoConfig("@-secret", "{secretRef: {name: login, namespace: \"@\"}, url: \""+s.repo.URL+"\"}")
	s.says("Repo @-secret", "Sync", "ErrorCheckHelmRepo", "no Secret @/login")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: "@"}, stringData: {username: robot$a+b, password: "planted-password\n"}}`)
	s.says("Repo @-secret", "Ready", "Ready")

	file := s.wheelhouse.Serving("helm-executor")[0].RepositoryFile()
	s.eventually(func() error { return s.holds(s.helm("repo list --repository-config "+file), "@-secret", s.repo.URL) })
	if data, _ := os.ReadFile(file); strings.Contains(string(data)+s.wheelhouse.Logs(), "planted-password") {
		t.Error("the password is in repositories.yaml or in the log")
	}
}

func TestALoginReachesItsRepositoryAlone(t *testing.T) {
	s := together(t)
	s.publish(app)
	var leaked atomic.Bool
	mirror := chartserver.New()
	mirror.Publish(app)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		leaked.Store(leaked.Load() || r.Header.Get("Authorization") != "")
		next.ServeHTTP(w, r)
	})
	mirror.Start()
	defer mirror.Close()
	s.publish(app.With("1.0.1", files{"README.md": s.id}))
	mirror.Publish(s.own(app.With("1.0.1", files{"README.md": s.id})))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			next = http.RedirectHandler(mirror.URL+r.URL.Path, http.StatusFound)
		}
		requireLogin(w, r, next)
	})
	s.repoConfig("@", "{username: robot$a+b, password: planted-password, url: \""+s.repo.URL+"\"}")
	s.running("@-web", `version: 1.0.1`)
	if leaked.Load() || mirror.Requests(".tgz") != 1 {
		t.Errorf("the other host got %d requests, with the login: %t", mirror.Requests(".tgz"), leaked.Load())
	}
}

func TestRepositoriesOverTLS(t *testing.T) {
	s := together(t)
	s.namespace("@")
	clientCert, clientKey, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	s.must(err)
	server := chartserver.New()
	server.Publish(app)
	var wantsCert atomic.Bool
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, VerifyPeerCertificate: func(certs [][]byte, _ [][]*x509.Certificate) error {
		if wantsCert.Load() && len(certs) == 0 {
			return fmt.Errorf("no client certificate")
		}
		return nil
	}}
	server.StartTLS()
	defer server.Close()

	s.repoConfig("@", "url: "+server.URL)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "certificate", "spec.insecure")
	s.repoConfig("@", "insecure: true\nurl: "+server.URL)
	s.running("@-web", ``)

	wantsCert.Store(true)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: "@"}, stringData: {ca.crt: %q}}`, ca))
	s.repoConfig("@", "secretRef: {name: tls, namespace: \"@\"}\nurl: "+server.URL)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo")
	s.patch("Secret tls", fmt.Sprintf(`stringData: {tls.crt: %q, tls.key: %q}`, clientCert, clientKey))
	s.says("Repo @", "Ready", "Ready")
}

func TestTheProxyVariablesAreHonoured(t *testing.T) {
	proxy := chartserver.New()
	proxy.Publish(app)
	proxy.Start()
	defer proxy.Close()
	s := alone(t, cluster.Layout{Env: []string{"HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}})
	// The name is never resolved: the proxy on loopback answers for it.
	s.repoConfig("@", "url: http://charts.invalid")
	s.running("@-web", ``)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s := together(t)
	s.publish(app)
	var refused atomic.Pointer[time.Time]
	var early atomic.Bool
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if now := time.Now(); refused.CompareAndSwap(nil, &now) {
			w.Header().Set("Retry-After", "8")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		early.Store(early.Load() || time.Since(*refused.Load()) < 8*time.Second)
		next.ServeHTTP(w, r)
	})
	s.repoConfig("@", "url: "+s.repo.URL)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "429")
	s.running("@-web", ``)
	if early.Load() {
		t.Error("the repository was asked again too early")
	}
}

func TestAChartMustMatchItsDigest(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"README.md": "@"}))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			_, _ = w.Write(app.Archive())
			return
		}
		next.ServeHTTP(w, r)
	})
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "ErrorInstallService", "digest")
	s.repo.Intercept(nil)
	s.ready("@-web")

	// The same version with other content is an upgrade.
	s.publish(app.With("1.0.0", files{"templates/more.yaml": configMap("more", "")}))
	s.requestRefresh("@")
	s.appears("ConfigMap more")
}

func TestAHangingRepositoryHoldsUpNoOther(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--concurrency", "1"}}, app)
	hanging := chartserver.New()
	hanging.Publish(app.With("1.0.0", files{"README.md": "other bytes"}))
	hanging.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/index.yaml" {
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	hanging.Start()
	defer hanging.Close()
	defer s.wheelhouse.Kill()
	s.repoConfig("@-no-index", "url: "+hanging.URL+"/never")
	s.repoConfig("@-no-chart", "url: "+hanging.URL)
	for i := range 3 {
		s.ssc(fmt.Sprint("@-stuck-", i), `reponame: "@-no-chart"`)
	}
	s.running("@-web", ``)
	s.says("SSC @-stuck-2", "Install", "RepositoryNotUpdated", "taking long")
}

func TestADownloadHasATimeLimit(t *testing.T) {
	s := together(t)
	s.repo.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	s.repoConfig("@", "url: "+s.repo.URL)
	s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "no answer within the limit of 20s")
	s.repo.Intercept(nil)
}

func TestAChartPastALimitIsRefused(t *testing.T) {
	s := together(t, app)
	s.repo.PublishArchive("app", "2.0.0", chartserver.Bomb(10<<30))
	s.repo.Publish(app.With("3.0.0", files{"charts/a.tgz": string(chartserver.Bomb(60 << 20)), "charts/b.tgz": string(chartserver.Bomb(60 << 20))}))
	s.repo.PublishArchive("app", "4.0.0", make([]byte, 21<<20))
	for version, limit := range map[string]string{"2.0.0": "limit of 100 MiB", "3.0.0": "limit of 100 MiB", "4.0.0": "limit of 20 MiB"} {
		s.ssc("@-web", "version: "+version)
		s.says("SSC @-web", "Install", "ErrorInstallService", version, limit)
	}
}

func TestCaseHugeIndex(t *testing.T) {
	s := alone(t, cluster.Layout{})
	s.publish(app)
	s.repo.Intercept(chartserver.ServeIndex(chartserver.HugeIndex(s.repo.Index())))
	endless := chartserver.New()
	endless.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		filler := bytes.Repeat([]byte("# "+strings.Repeat("filler ", 100)+"\n"), 1000)
		for range 200 {
			_, _ = w.Write(filler)
		}
	})
	endless.Start()
	defer endless.Close()

	for i := range 20 {
		s.ssc(fmt.Sprint("@-", i), ``)
	}
	s.repoConfig("@", "url: "+s.repo.URL)
	s.repoConfig("@-endless", "url: "+endless.URL)
	for i := range 20 {
		s.ready(fmt.Sprint("@-", i))
	}
	s.says("Repo @-endless", "Sync", "ErrorCheckHelmRepo", "limit of 128 MiB")
	if got := s.repo.Requests("index.yaml"); got != 1 {
		t.Errorf("the index was downloaded %d times, want once", got)
	}
	s.must(filepath.WalkDir(s.wheelhouse.Replicas[0].Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".tgz") && entry.Name() != "repositories.yaml" {
			t.Errorf("a file was left behind: %s", path)
		}
		return err
	}))
}

func TestCaseOddIndex(t *testing.T) {
	s := together(t)
	s.publish(app, app.With("1.1.0", nil))
	odd := "serverInfo: {contextPath: /}\n" + strings.ReplaceAll(s.repo.Index(), "- apiVersion: v2\n   ", "-") +
		"  - version: 9.0.0\n    urls: [nameless.tgz]\n  - null\n"
	s.repo.Intercept(chartserver.ServeIndex(odd))
	s.repoConfig("@", "url: "+s.repo.URL)
	s.running("@-web", `version: ""`)
	s.has("SSC @-web", "status.currentVersion", "1.1.0")

	s.quietly("@-web", func() {
		s.repo.Intercept(chartserver.ServeIndex("<!DOCTYPE html>\n<html><body>Please log in</body></html>"))
		s.requestRefresh("@")
		s.says("Repo @", "Sync", "ErrorCheckHelmRepo", "not a chart index")
	})
	s.ready("@-web")
	s.running("@-new", ``)

	s.repo.Intercept(nil)
	s.says("Repo @", "Ready", "Ready")
}

func TestASlowRepositoryThatCallsItsChartsGzipEncoded(t *testing.T) {
	s := together(t)
	s.publish(app.With("1.0.0", files{"README.md": "@"}))
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/index.yaml" {
			<-time.After(6 * time.Second) // longer than a worker waits
		} else {
			w.Header().Set("Content-Encoding", "gzip")
		}
		next.ServeHTTP(w, r)
	})
	s.repoConfig("@", "url: "+s.repo.URL)
	s.running("@-web", ``)
	if got := s.repo.Requests("index.yaml"); got != 1 {
		t.Errorf("the index was downloaded %d times, want once", got)
	}
}

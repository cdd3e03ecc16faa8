// Package chartserver is a chart repository on loopback, for tests and the demo.
package chartserver

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
)

// Middleware stands in front of the repository.
type Middleware func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Server is one repository.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	archives map[string][]byte            // by file name
	entries  map[string]map[string]string // by chart and version
	front    Middleware
	requests map[string]int // by file name
}

// New returns a repository that Start or StartTLS starts.
func New() *Server {
	s := &Server{archives: map[string][]byte{}, entries: map[string]map[string]string{}, requests: map[string]int{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	return s
}

// Publish adds charts, or replaces them.
func (s *Server) Publish(charts ...Chart) {
	for _, c := range charts {
		s.PublishArchive(c.Name, c.Version, c.Archive())
	}
}

// PublishArchive adds a packed chart.
func (s *Server) PublishArchive(name, version string, archive []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := name + "-" + version + ".tgz"
	s.archives[file] = archive
	if s.entries[name] == nil {
		s.entries[name] = map[string]string{}
	}
	s.entries[name][version] = fmt.Sprintf("  - apiVersion: v2\n    digest: %x\n    name: %s\n    urls:\n    - %s\n    version: %s\n",
		sha256.Sum256(archive), name, file, version)
}

// Withdraw takes a version out of the index.
func (s *Server) Withdraw(name, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.entries[name], version)
}

// Index is the index.yaml. It ends inside "entries", so more can be appended.
func (s *Server) Index() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var index strings.Builder
	index.WriteString("apiVersion: v1\nentries:\n")
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		index.WriteString("  " + name + ":\n")
		for _, version := range slices.Sorted(maps.Keys(s.entries[name])) {
			index.WriteString(s.entries[name][version])
		}
	}
	return index.String()
}

// Intercept puts a middleware in front of the repository, or with nil removes it.
func (s *Server) Intercept(front Middleware) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.front = front
}

// Requests counts the requests for files whose name ends in a suffix.
func (s *Server) Requests(suffix string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := 0
	for file, count := range s.requests {
		if strings.HasSuffix(file, suffix) {
			total += count
		}
	}
	return total
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests[path.Base(r.URL.Path)]++
	front := s.front
	s.mu.Unlock()
	if front != nil {
		front(w, r, http.HandlerFunc(s.serveFile))
	} else {
		s.serveFile(w, r)
	}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	archive := s.archives[strings.TrimPrefix(r.URL.Path, "/")]
	s.mu.Unlock()
	switch {
	case r.URL.Path == "/index.yaml":
		fmt.Fprint(w, s.Index())
	case archive != nil:
		_, _ = w.Write(archive)
	default:
		http.NotFound(w, r)
	}
}

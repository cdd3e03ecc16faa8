package stories

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// platform is a story's Git repository, on a server of its own.
type platform struct {
	*story
	*gitserver.Repo
	server *gitserver.Server
}

func (s *story) git() *platform {
	s.Helper()
	server, err := gitserver.Start(s.TempDir())
	s.must(err)
	s.Cleanup(server.Close)
	repo, err := server.NewRepo("platform")
	s.must(err)
	return &platform{s, repo, server}
}

// commit pushes files, and returns the commit. An empty text deletes one.
func (g *platform) commit(message string, changes files) string {
	g.Helper()
	filled := map[string]string{}
	for name, text := range changes {
		filled[name] = g.fill(text)
	}
	head, err := g.Commit(message, filled)
	g.must(err)
	return head
}

// push commits, and has the story's Source look at once.
func (g *platform) push(message string, changes files) string {
	g.Helper()
	head := g.commit(message, changes)
	g.poke("@")
	return head
}

func (s *story) poke(source string) {
	s.Helper()
	s.patch("Source "+source, fmt.Sprintf(`metadata: {annotations: {%s: "%d"}}`, api.AnnotationReconcile, storyIDs.Add(1)))
}

// source applies a Source that looks at its remote only when it is asked to, unless spec says otherwise.
func (s *story) source(name, url, spec string) {
	s.Helper()
	fields, err := values.FromYAML([]byte(s.fill(spec)))
	s.must(err)
	all := map[string]any{"url": url, "interval": "1h"}
	values.Overlay(all, fields)
	s.must(plane.Apply(s.Context(), fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: %q}, spec: %s}`, s.fill(name), values.Canonical(all))))
	s.Cleanup(func() {
		_ = plane.Client.Metadata.Resource(sourcesync.Resource).Delete(context.Background(), s.fill(name), metav1.DeleteOptions{})
	})
}

// reaches waits until a Source is ready for a commit.
func (s *story) reaches(source, commit string) {
	s.Helper()
	s.sourceSays(source, api.ReasonReady, commit[:7])
	s.has("Source "+source, "status.appliedCommit", commit)
}

// sourceSays waits for the reason of Ready, in answer to the last request.
func (s *story) sourceSays(source, reason string, parts ...string) string {
	s.Helper()
	s.gets("Source "+source, "status.observedReconcile", s.field("Source "+source, "metadata.annotations.wheelhouse~dev/reconcile"))
	return s.says("Source "+source, api.ConditionReady, reason, parts...)
}

func (g *platform) repoFile() string {
	return manifestFile(api.KindRepoConfig, "@", "url: "+g.repo.URL)
}

// configFile is a service config for version 1.0.0 of the chart "app", with the fields of spec on top.
func configFile(name, spec string) string {
	return manifestFile(api.KindServiceConfig, name, `{chart: app, version: 1.0.0, namespace: "@", reponame: "@"}`, spec)
}

func patchFile(name, target, spec string) string {
	return manifestFile(api.KindServicePatch, name, `shturvalServiceConfigName: "`+target+`"`, spec)
}

func manifestFile(kind, name string, specs ...string) string {
	spec := map[string]any{}
	for _, text := range specs {
		layer, err := values.FromYAML([]byte(text))
		if err != nil {
			panic(err)
		}
		values.Overlay(spec, layer)
	}
	text, _ := yaml.Marshal(map[string]any{"spec": spec})
	return fmt.Sprintf("apiVersion: ops.shturval.tech/v1beta2\nkind: %s\nmetadata:\n  name: %q\n%s", kind, name, text)
}

func secretFile(name string, lines ...string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %q, namespace: \"@\"}\nstringData:\n  %s\n", name, strings.Join(lines, "\n  "))
}

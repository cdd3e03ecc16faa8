package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// fluxGitRepository is a GitRepository's spec.
type fluxGitRepository struct {
	URL, Interval, Provider, ServiceAccountName string
	SecretRef                                   fluxRef
	Ref                                         fluxGitRef
	Verify                                      *struct {
		Mode      string
		SecretRef fluxRef
	}
	RecurseSubmodules, Suspend bool
	Ignore, ProxySecretRef     any
	Include                    []any
}

type fluxGitRef struct{ Branch, Tag, SemVer, Name, Commit string }

// translate keeps the one field that Flux goes by. Without any, Flux follows master, and not the remote's HEAD.
func (r fluxGitRef) translate() (api.GitRef, error) {
	branch, isBranch := strings.CutPrefix(r.Name, "refs/heads/")
	tag, isTag := strings.CutPrefix(r.Name, "refs/tags/")
	switch {
	case r.Commit != "":
		return api.GitRef{Commit: r.Commit}, nil
	case isBranch:
		return api.GitRef{Branch: branch}, nil
	case isTag:
		return api.GitRef{Tag: tag}, nil
	case r.Name != "":
		return api.GitRef{}, fmt.Errorf("its GitRepository follows %q, which is neither a branch nor a tag; point it at one", r.Name)
	case r.SemVer != "":
		return api.GitRef{Semver: r.SemVer}, nil
	case r.Tag != "":
		return api.GitRef{Tag: r.Tag}, nil
	}
	return api.GitRef{Branch: cmp.Or(r.Branch, "master")}, nil
}

// gitPath is the git.path that offers a chart's folder under the chart's name. Charts side by side share one.
func gitPath(folder, chart string) string {
	if folder = path.Clean("/" + folder); path.Base(folder) == chart {
		folder = path.Dir(folder)
	}
	return strings.TrimPrefix(folder, "/")
}

// fluxGit gives its repository to a candidate whose chart is a folder of a GitRepository.
func (m *importer) fluxGit(ctx context.Context, ref fluxRef, folder string, c *candidate, r *running) error {
	var from fluxGitRepository
	if err := m.readSource(ctx, ref, &from); err != nil {
		return err
	}
	switch {
	case strings.HasSuffix(folder, ".tgz"):
		return errors.New("its chart is an archive in Git; commit it unpacked, or publish it to a Helm repository or a registry")
	case len(from.Include) > 0:
		return errors.New("its GitRepository includes others, which has no counterpart; point it at the repository that holds the chart")
	}
	follows, err := from.Ref.translate()
	if err != nil {
		return err
	}
	spec := api.RepoConfigSpec{URL: from.URL, Interval: api.Duration(from.Interval), Git: &api.GitCharts{Ref: follows, Path: gitPath(folder, c.spec.Chart)}}
	if from.SecretRef.Name != "" {
		spec.SecretRef = &api.SecretReference{Namespace: ref.Namespace, Name: from.SecretRef.Name}
	}
	if from.Verify != nil {
		spec.Git.Verify = &api.GitVerification{SecretRef: api.SecretReference{Namespace: ref.Namespace, Name: from.Verify.SecretRef.Name}}
		if !strings.EqualFold(cmp.Or(from.Verify.Mode, "HEAD"), "HEAD") {
			m.note(c.origin, "its GitRepository %s verifies the signature of a tag; wheelhouse verifies that of the commit", ref.Name)
		}
	}
	if err := gitcharts.Check(&spec); err != nil {
		return fmt.Errorf("its GitRepository gives no valid repository: %w", err)
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"provider", from.Provider != "" && from.Provider != "generic"}, {"serviceAccountName", from.ServiceAccountName != ""}, {"ignore", from.Ignore != nil},
		{"proxySecretRef", from.ProxySecretRef != nil}, {"recurseSubmodules", from.RecurseSubmodules}, {"suspend", from.Suspend},
	} {
		if field.set {
			m.note(c.origin, "no counterpart for %s of its GitRepository %s", field.name, ref.Name)
		}
	}
	if err := m.addDependencyRepos(ctx, ref.Namespace, r); err != nil {
		return err
	}
	known := slices.IndexFunc(m.repos, func(rc api.ShturvalRepoConfig) bool {
		return rc.Spec.URL == spec.URL && reflect.DeepEqual(rc.Spec.Git, spec.Git) && reflect.DeepEqual(rc.Spec.SecretRef, spec.SecretRef)
	})
	if known < 0 {
		known = len(m.repos)
		m.addRepo(ref.Name, spec, nil)
	}
	// Flux takes whatever version the folder has.
	c.spec.RepoName, c.spec.Version = m.repos[known].Name, ""
	m.compareWithGit(ctx, c, r, m.repos[known])
	return nil
}

// addDependencyRepos carries over the HelmRepositories that Flux would use to fetch a chart's dependencies.
func (m *importer) addDependencyRepos(ctx context.Context, namespace string, r *running) error {
	wanted := r.DependencyRepositories()
	if len(wanted) == 0 {
		return nil
	}
	resource, err := m.kube.APIs.Find(ctx, schema.GroupVersionKind{Group: "source.toolkit.fluxcd.io", Version: "v1", Kind: "HelmRepository"})
	if kube.IsNotServed(err) {
		return nil
	} else if err != nil {
		return err
	}
	list, err := m.kube.Dynamic.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("list the HelmRepositories, which may have the logins of its dependencies: %w", err)
	}
	for _, item := range list.Items {
		var from fluxRepository
		fields, _ := item.Object["spec"].(map[string]any)
		if err := convert(fields, &from); err != nil {
			return fmt.Errorf("the HelmRepository %s: %w", item.GetName(), err)
		}
		rc := api.ShturvalRepoConfig{Spec: api.RepoConfigSpec{URL: strings.TrimRight(from.URL, "/"), PlainHTTP: from.Insecure, Interval: api.Duration(from.Interval)}}
		if name := cmp.Or(from.SecretRef.Name, from.CertSecretRef.Name); name != "" {
			rc.Spec.SecretRef = &api.SecretReference{Namespace: namespace, Name: name}
		}
		if _, known := m.supplier(from.URL); !known && slices.ContainsFunc(wanted, func(url string) bool { return gitcharts.Supplies(&rc, url) }) {
			m.addRepo(item.GetName(), rc.Spec, nil)
		}
	}
	return nil
}

// compareWithGit notes a chart that is not the one that runs. By default Flux ignores edits until the version changes.
func (m *importer) compareWithGit(ctx context.Context, c *candidate, r *running, rc api.ShturvalRepoConfig) {
	repo := &candidateRepo{}
	repo.client, repo.trouble = m.openRepo(ctx, rc)
	chart, err := repo.fetch(ctx, chartrepo.Query{Chart: c.spec.Chart})
	if err != nil {
		m.note(c.origin, "its chart in Git cannot be compared with the one that runs, so it may be upgraded; see `wheelhouse plan` before you apply: %v", err)
	} else if same, _ := r.MadeFrom(chart, r.values); !same {
		m.note(c.origin, "it will be upgraded, since its chart in Git has another version or other templates than the one that runs; to keep that, set spec.git.ref.commit of the repository %s", rc.Name)
	}
}

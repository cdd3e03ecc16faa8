package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// argoRemotes reads the repositories of Applications, with Argo CD's logins.
type argoRemotes struct {
	importer *importer
	charts   *chartrepo.Client
	// logins holds Argo CD's settings by its namespace, and commits what was fetched by URL and hash.
	logins  map[string]*argoLogins
	commits map[string]*checkout.Snapshot
	// printed names the RepoConfigs of this import by the identity of their repository.
	printed map[string]string
}

func newArgoRemotes(m *importer) (*argoRemotes, error) {
	charts, err := chartrepo.NewClient(m.CacheDir)
	return &argoRemotes{m, charts, map[string]*argoLogins{}, map[string]*checkout.Snapshot{}, map[string]string{}}, err
}

func (r *argoRemotes) close() {
	for _, commit := range r.commits {
		commit.Close()
	}
}

// argoChart is the chart that an Application runs, and where it comes from.
type argoChart struct {
	*helm.Chart
	// name and version are what a service config asks for.
	name, version string
	repo          *candidateRepo
	// suppliers are the repositories of its dependencies that need a login.
	suppliers []*candidateRepo
	notes     []string
}

func (r *argoRemotes) chartOf(ctx context.Context, app *application, source argoSource) (*argoChart, error) {
	address, query := strings.TrimRight(source.RepoURL, "/"), chartrepo.Query{Chart: source.Chart}
	version := source.revision
	switch {
	case source.Chart == "" && !strings.HasPrefix(address, "oci://"):
		return r.chartInGit(ctx, app, source)
	case source.Chart == "" || strings.HasPrefix(version, "sha256:"):
		if folder := path.Clean("/" + source.Path); folder != "/" {
			return nil, errors.New("its chart is a folder in an OCI artifact; push it with `helm push`, and point the Application there")
		}
		// The address names the chart itself.
		at := strings.LastIndex(address, "/")
		address, query.Chart = address[:at], address[at+1:]
	case !strings.Contains(address, "://"):
		address = "oci://" + address
	}
	if parent, name := path.Split(query.Chart); parent != "" {
		address, query.Chart = address+"/"+strings.Trim(parent, "/"), name
	}
	query, err := chartrepo.ParseQuery(query.Chart, version)
	if err != nil {
		return nil, err
	}
	chart := &argoChart{name: query.Chart}
	if chart.repo, err = r.open(ctx, app, source.RepoURL, api.RepoConfigSpec{URL: address}); err != nil {
		return nil, err
	}
	if chart.Chart, err = chart.repo.fetch(ctx, query); err != nil {
		return nil, fmt.Errorf("its chart cannot be read, so nothing says that adopting it is safe: %w", err)
	}
	if chart.version = chart.Version; strings.HasPrefix(source.TargetRevision, "sha256:") {
		chart.version += "@" + source.TargetRevision
	} else if source.TargetRevision != chart.version {
		chart.notes = []string{fmt.Sprintf("spec.version is the running %s, so that nothing moves; Argo CD followed %q", chart.version, source.TargetRevision)}
	}
	return chart, nil
}

func (r *argoRemotes) chartInGit(ctx context.Context, app *application, source argoSource) (*argoChart, error) {
	commit, err := r.commitOf(ctx, app, source)
	if err != nil {
		return nil, err
	}
	folder := path.Join(".", source.Path)
	var metadata struct{ Name string }
	text, err := fs.ReadFile(commit, path.Join(folder, "Chart.yaml"))
	if err != nil || yaml.Unmarshal(text, &metadata) != nil || metadata.Name == "" {
		return nil, fmt.Errorf("the folder %q has no Chart.yaml with a name at the commit that runs", folder)
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + app.Metadata.Name + ".yaml"} {
		if _, err := fs.Stat(commit, path.Join(folder, name)); err == nil {
			return nil, fmt.Errorf("the file %s overrides its parameters; move them to the Application, and import again", path.Join(folder, name))
		}
	}

	chart := &argoChart{name: metadata.Name}
	spec := api.RepoConfigSpec{URL: source.RepoURL, Git: &api.GitCharts{Ref: api.GitRef{Commit: source.revision}, Path: gitPath(folder, chart.name)}}
	if chart.repo, err = r.describe(ctx, app, source.RepoURL, spec); err != nil {
		return nil, err
	}
	if err := gitcharts.Check(&spec); err != nil {
		return nil, fmt.Errorf("its source gives no valid repository: %w", err)
	}
	settings := gitcharts.Settings{Remote: remoteOf(chart.repo), Path: path.Clean(spec.Git.Path), Interval: time.Hour}
	chart.repo.client = gitcharts.Open(r.charts, app.origin(), settings, func(ctx context.Context, address string, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, []byte, error) {
		return r.fetchDependency(ctx, app, chart, address, q, since)
	})
	if chart.Chart, err = chart.repo.fetch(ctx, chartrepo.Query{Chart: chart.name}); err != nil {
		return nil, fmt.Errorf("its chart cannot be read, so nothing says that adopting it is safe: %w", err)
	}
	if source.TargetRevision != source.revision {
		chart.notes = []string{fmt.Sprintf("its repository is pinned to the commit that runs, so that nothing moves; Argo CD followed %q, which spec.git.ref can do too", cmp.Or(source.TargetRevision, "HEAD"))}
	}
	return chart, nil
}

func (r *argoRemotes) fetchDependency(ctx context.Context, app *application, of *argoChart, address string, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, []byte, error) {
	repo, err := r.open(ctx, app, address, api.RepoConfigSpec{URL: address})
	if err != nil || len(repo.secret) == 0 && !repo.spec.PlainHTTP && !repo.spec.Insecure {
		return r.importer.fetchDependency(ctx, address, q, since)
	}
	of.suppliers = append(of.suppliers, repo)
	resolved, err := repo.client.Resolve(ctx, q, since)
	if err != nil {
		return resolved, nil, err
	}
	archive, err := repo.client.Download(ctx, resolved)
	return resolved, archive, err
}

func remoteOf(repo *candidateRepo) checkout.Remote {
	return checkout.Remote{URL: repo.spec.URL, Ref: checkout.Ref(repo.spec.Git.Ref), Login: repo.secret}
}

// commitOf returns the files of a Git source at the commit that runs.
func (r *argoRemotes) commitOf(ctx context.Context, app *application, source argoSource) (fs.FS, error) {
	repo, err := r.describe(ctx, app, source.RepoURL, api.RepoConfigSpec{URL: source.RepoURL, Git: &api.GitCharts{Ref: api.GitRef{Commit: source.revision}}})
	if err != nil {
		return nil, err
	}
	if id := repo.identity(); r.commits[id] == nil {
		commit, err := remoteOf(repo).Fetch(ctx, checkout.Revision{ID: source.revision})
		if err != nil {
			return nil, fmt.Errorf("its Git repository cannot be read: %w", err)
		}
		r.commits[id] = commit
	}
	return r.commits[repo.identity()], nil
}

// open is describe for a chart repository or a registry, with a client.
func (r *argoRemotes) open(ctx context.Context, app *application, known string, spec api.RepoConfigSpec) (*candidateRepo, error) {
	repo, err := r.describe(ctx, app, known, spec)
	if err != nil {
		return nil, err
	}
	source := sourceOf(repo.spec)
	if len(repo.secret) > 0 {
		err = source.UseSecret(repo.secret)
	}
	if err == nil {
		repo.client, err = r.charts.Open(repo.identity(), source)
	}
	return repo, err
}

func (repo *candidateRepo) identity() string {
	all, _ := json.Marshal([]any{repo.spec, repo.secret}) // plain fields always encode
	return digest.Of(all)
}

// configFor returns the RepoConfig of a repository, and prints it unless there is one.
func (r *argoRemotes) configFor(repo *candidateRepo) string {
	for _, known := range r.importer.repos {
		if len(repo.secret) == 0 && reflect.DeepEqual(known.Spec, repo.spec) {
			return known.Name
		}
	}
	if id := repo.identity(); r.printed[id] == "" {
		r.printed[id] = r.importer.addRepo(repo.name, repo.spec, repo.secret)
	}
	return r.printed[repo.identity()]
}

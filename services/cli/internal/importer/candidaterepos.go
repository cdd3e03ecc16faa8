package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// repositoryPatience bounds the search for one chart in one repository.
const repositoryPatience = time.Minute

// candidateRepo is a repository in which a chart may be.
type candidateRepo struct {
	name   string
	spec   api.RepoConfigSpec
	secret map[string][]byte
	// config is its ShturvalRepoConfig, once it has one.
	config string
	client *chartrepo.Repo
	// trouble is why it cannot be read.
	trouble error
}

// candidateRepos returns the cluster's repositories, then the user's, then those of the command line.
func (m *importer) candidateRepos(ctx context.Context) ([]*candidateRepo, error) {
	var all []*candidateRepo
	for _, rc := range m.repos {
		repo := &candidateRepo{name: rc.Name, config: rc.Name, spec: rc.Spec}
		if ref := rc.Spec.SecretRef; ref != nil {
			var secret corev1.Secret
			repo.trouble = m.kube.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, m.SystemNamespace), Name: ref.Name}, &secret)
			repo.secret = secret.Data
		}
		all = append(all, repo)
	}
	own, err := readRepositoryFile(m.RepositoryFile)
	if err != nil {
		return nil, err
	}
	all = append(all, own...)
	for i, given := range m.Repos {
		name, url, isNamed := strings.Cut(given, "=")
		if !isNamed || strings.Contains(name, "://") {
			name, url = "", given
		}
		parsed, err := chartrepo.ParseURL(url)
		if err != nil {
			return nil, fmt.Errorf("--repo number %d must be [NAME=]URL, with a URL that begins with https://, http:// or oci://", i+1)
		}
		all = append(all, &candidateRepo{name: cmp.Or(name, parsed.Hostname()), spec: api.RepoConfigSpec{URL: url, PlainHTTP: m.PlainHTTP && parsed.Scheme == "oci"}})
	}

	charts, err := chartrepo.NewClient(m.CacheDir)
	if err != nil {
		return nil, err
	}
	for i, repo := range all {
		if repo.spec.Git != nil {
			repo.client, repo.trouble = m.openRepo(ctx, m.repos[i]) // the cluster's come first
			continue
		}
		source := sourceOf(repo.spec)
		if repo.trouble == nil && len(repo.secret) > 0 {
			repo.trouble = source.UseSecret(repo.secret)
		}
		if repo.trouble == nil {
			repo.client, repo.trouble = charts.Open(fmt.Sprint(i), source)
		}
	}
	return all, nil
}

func readRepositoryFile(given string) ([]*candidateRepo, error) {
	path := cmp.Or(given, helm.RepositoryFile())
	data, err := os.ReadFile(path)
	if given == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("--repository-config: %w", err)
	}
	var file struct {
		Repositories []struct {
			Name, URL, Username, Password, CAFile, CertFile, KeyFile string
			Insecure                                                 bool `json:"insecure_skip_tls_verify"`
		}
	}
	if yaml.Unmarshal(data, &file) != nil { // its error may quote a password
		return nil, fmt.Errorf("%s is not a Helm repository file; mend it, or pass another --repository-config", path)
	}
	var repos []*candidateRepo
	for _, entry := range file.Repositories {
		repo := &candidateRepo{name: entry.Name, spec: api.RepoConfigSpec{URL: entry.URL, Insecure: entry.Insecure}, secret: map[string][]byte{}}
		if entry.Username+entry.Password != "" {
			repo.secret["username"], repo.secret["password"] = []byte(entry.Username), []byte(entry.Password)
		}
		for key, name := range map[string]string{"ca.crt": entry.CAFile, "tls.crt": entry.CertFile, "tls.key": entry.KeyFile} {
			if name != "" && repo.trouble == nil {
				repo.secret[key], repo.trouble = os.ReadFile(name)
			}
		}
		repos = append(repos, repo)
	}
	return repos, nil
}

// search returns the first repository with the very chart that runs, or else the first with its name and version.
func search(ctx context.Context, repos []*candidateRepo, r *running) (found *candidateRepo, same bool, troubles string) {
	for _, repo := range repos {
		var missing *chartrepo.NotOfferedError
		chart, err := repo.fetch(ctx, chartrepo.Query{Chart: r.ChartName(), Version: helm.WithoutFluxDigest(r.ChartVersion())})
		if err == nil {
			if same, _ = r.MadeFrom(chart, r.values); same {
				return repo, true, ""
			}
			found = cmp.Or(found, repo)
		} else if !errors.As(err, &missing) {
			troubles += fmt.Sprintf(" (%s cannot be read: %v)", repo.name, err)
		}
	}
	return found, false, troubles
}

func (repo *candidateRepo) fetch(ctx context.Context, query chartrepo.Query) (*helm.Chart, error) {
	if repo.trouble != nil {
		return nil, repo.trouble
	}
	ctx, cancel := context.WithTimeout(ctx, repositoryPatience)
	defer cancel()
	for {
		var archive []byte
		resolved, err := repo.client.Resolve(ctx, query, time.Time{})
		if err == nil {
			archive, err = repo.client.Download(ctx, resolved)
		}
		switch {
		case err == nil:
			return helm.Load(archive)
		case ctx.Err() != nil:
			repo.trouble = err // it is not waited for again
			return nil, err
		case !errors.Is(err, chartrepo.ErrSlow):
			return nil, err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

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
	repo   *chartrepo.Repo
	// trouble is why it cannot be read.
	trouble error
}

// candidateRepos returns the cluster's repositories, then the user's, then those of the command line.
func (m *importer) candidateRepos(ctx context.Context) ([]*candidateRepo, error) {
	var all []*candidateRepo
	for _, rc := range m.repos {
		s := &candidateRepo{name: rc.Name, config: rc.Name, spec: rc.Spec}
		if ref := rc.Spec.SecretRef; ref != nil {
			var secret corev1.Secret
			s.trouble = m.kube.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, m.SystemNamespace), Name: ref.Name}, &secret)
			s.secret = secret.Data
		}
		all = append(all, s)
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
	for i, s := range all {
		source := chartrepo.Source{
			URL: s.spec.URL, Insecure: s.spec.Insecure, PlainHTTP: s.spec.PlainHTTP, Username: s.spec.Username, Password: s.spec.Password, Interval: time.Hour,
		}
		if s.trouble == nil && len(s.secret) > 0 {
			s.trouble = source.UseSecret(s.secret)
		}
		if s.trouble == nil {
			s.repo, s.trouble = charts.Open(fmt.Sprint(i), source)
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
	var candidateRepos []*candidateRepo
	for _, entry := range file.Repositories {
		s := &candidateRepo{name: entry.Name, spec: api.RepoConfigSpec{URL: entry.URL, Insecure: entry.Insecure}, secret: map[string][]byte{}}
		if entry.Username+entry.Password != "" {
			s.secret["username"], s.secret["password"] = []byte(entry.Username), []byte(entry.Password)
		}
		for key, name := range map[string]string{"ca.crt": entry.CAFile, "tls.crt": entry.CertFile, "tls.key": entry.KeyFile} {
			if name != "" && s.trouble == nil {
				s.secret[key], s.trouble = os.ReadFile(name)
			}
		}
		candidateRepos = append(candidateRepos, s)
	}
	return candidateRepos, nil
}

// search returns the first repository with the very chart that runs, or else the first with its name and version.
func search(ctx context.Context, candidateRepos []*candidateRepo, r *running) (found *candidateRepo, same bool, troubles string) {
	for _, s := range candidateRepos {
		var missing *chartrepo.NotOfferedError
		chart, err := s.fetch(ctx, chartrepo.Query{Chart: r.ChartName(), Version: helm.WithoutFluxDigest(r.ChartVersion())})
		if err == nil {
			if same, _ = r.MadeFrom(chart, r.values); same {
				return s, true, ""
			}
			found = cmp.Or(found, s)
		} else if !errors.As(err, &missing) {
			troubles += fmt.Sprintf(" (%s cannot be read: %v)", s.name, err)
		}
	}
	return found, false, troubles
}

func (s *candidateRepo) fetch(ctx context.Context, query chartrepo.Query) (*helm.Chart, error) {
	if s.trouble != nil {
		return nil, s.trouble
	}
	ctx, cancel := context.WithTimeout(ctx, repositoryPatience)
	defer cancel()
	for {
		var archive []byte
		pick, err := s.repo.Resolve(ctx, query, time.Time{})
		if err == nil {
			archive, err = s.repo.Download(ctx, pick)
		}
		switch {
		case err == nil:
			return helm.Load(archive)
		case ctx.Err() != nil:
			s.trouble = err // it is not waited for again
			return nil, err
		case !errors.Is(err, chartrepo.ErrSlow):
			return nil, err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

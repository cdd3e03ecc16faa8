package vendoring

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/yaml"
)

const downloadTimeout = 2 * time.Minute

// sources reaches repositories with the user's own Helm logins.
type sources struct {
	chartDir string
	opts     Options
	helm     *cli.EnvSettings
	indexes  map[string]*index // by repository
}

// index is what is needed of a repository's index.yaml.
type index struct {
	Entries map[string][]struct {
		Version string   `json:"version"`
		Digest  string   `json:"digest"`
		URLs    []string `json:"urls"`
	} `json:"entries"`
}

func newSources(chartDir string, opts Options) *sources {
	return &sources{chartDir: chartDir, opts: opts, helm: cli.New(), indexes: map[string]*index{}}
}

func (s *sources) fetch(e entry) (tree, error) {
	if path, ok := strings.CutPrefix(e.repository, "file://"); ok {
		return s.fromPath(filepath.FromSlash(path))
	}
	if registry.IsOCI(e.repository) {
		return s.fromRegistry(e.repository + "/" + e.chart + ":" + e.version)
	}
	return s.fromRepository(e)
}

// fromPath reads a chart directory as helm package would, or a chart archive.
func (s *sources) fromPath(path string) (tree, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.chartDir, path)
	}
	source, _ := filepath.Abs(path)
	target, _ := filepath.Abs(vendorDir(s.chartDir))
	if inside, err := filepath.Rel(target, source); err == nil && filepath.IsLocal(inside) {
		return nil, fmt.Errorf("repository %s is inside vendor/, which is replaced; move it elsewhere", path)
	}
	chart, err := loader.Load(path)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; file:// takes a chart's path, relative to the wrapper", path, err)
	}
	files := tree{}
	for _, file := range chart.Raw {
		files[file.Name] = file.Data
	}
	return files, nil
}

func (s *sources) fromRegistry(ref string) (tree, error) {
	roundTripper, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAFile: s.opts.CAFile}})
	if err != nil {
		return nil, fmt.Errorf("read --ca-file: %w", err)
	}
	options := []registry.ClientOption{
		registry.ClientOptCredentialsFile(s.helm.RegistryConfig),
		registry.ClientOptWriter(io.Discard),
		registry.ClientOptHTTPClient(&http.Client{Transport: roundTripper, Timeout: downloadTimeout}),
	}
	if s.opts.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("read the registry logins: %w", err)
	}
	pulled, err := client.Pull(strings.TrimPrefix(ref, "oci://"))
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w; check repository and version, or run helm registry login", ref, err)
	}
	return unpack(pulled.Chart.Data)
}

func (s *sources) fromRepository(e entry) (tree, error) {
	idx, err := s.index(e.repository)
	if err != nil {
		return nil, err
	}
	versions := idx.Entries[e.chart]
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s has no chart %s; give its upstream name as chart", e.repository, e.chart)
	}
	for _, v := range versions {
		if !sameVersion(v.Version, e.version) || len(v.URLs) == 0 {
			continue
		}
		address, err := repo.ResolveReferenceURL(e.repository, v.URLs[0])
		if err != nil {
			return nil, err
		}
		if registry.IsOCI(address) {
			return s.fromRegistry(address)
		}
		archive, err := s.download(e.repository, address)
		if err != nil {
			return nil, err
		}
		digest := strings.TrimPrefix(v.Digest, "sha256:")
		if digest != "" && !strings.EqualFold(digest, fmt.Sprintf("%x", sha256.Sum256(archive))) {
			return nil, fmt.Errorf("%s does not have the digest that the index gives; try again, or tell the repository's owner", address)
		}
		return unpack(archive)
	}
	return nil, fmt.Errorf("%s has no version %s of %s; it has, for example, %q", e.repository, e.version, e.chart, versions[0].Version)
}

func (s *sources) index(repository string) (*index, error) {
	if idx := s.indexes[repository]; idx != nil {
		return idx, nil
	}
	address, err := repo.ResolveReferenceURL(repository, "index.yaml")
	if err != nil {
		return nil, err
	}
	data, err := s.download(repository, address)
	if err != nil {
		return nil, err
	}
	idx := &index{}
	if yaml.Unmarshal(data, idx) != nil || idx.Entries == nil {
		return nil, fmt.Errorf("%s is not the index of a Helm repository; correct repository", address)
	}
	s.indexes[repository] = idx
	return idx, nil
}

// download gets address with the repository's login. Helm's getter sends that
// to the repository's host alone, unless the login says otherwise.
func (s *sources) download(repository, address string) ([]byte, error) {
	login, err := s.login(repository)
	if err != nil {
		return nil, err
	}
	client, err := getter.NewHTTPGetter(
		getter.WithURL(repository),
		getter.WithTimeout(downloadTimeout),
		getter.WithBasicAuth(login.Username, login.Password),
		getter.WithPassCredentialsAll(login.PassCredentialsAll),
		getter.WithTLSClientConfig(login.CertFile, login.KeyFile, cmp.Or(s.opts.CAFile, login.CAFile)),
		getter.WithInsecureSkipVerifyTLS(login.InsecureSkipTLSverify),
	)
	if err != nil {
		return nil, err
	}
	body, err := client.Get(address)
	if err != nil {
		return nil, fmt.Errorf("%w; check repository, or log in with helm repo add", err)
	}
	return body.Bytes(), nil
}

// login returns what helm repo add stored for the repository, if anything.
func (s *sources) login(repository string) (repo.Entry, error) {
	file, err := repo.LoadFile(s.helm.RepositoryConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return repo.Entry{}, nil
	}
	if err != nil {
		return repo.Entry{}, fmt.Errorf("read %s: %w", s.helm.RepositoryConfig, err)
	}
	for _, known := range file.Repositories {
		if known != nil && strings.TrimRight(known.URL, "/") == repository {
			return *known, nil
		}
	}
	return repo.Entry{}, nil
}

// Package importer writes the manifests with which wheelhouse takes over running
// releases as they are. It only reads the cluster. Its objects hold values in
// the clear; its notes hold none.
package importer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Options say what to import, and how.
type Options struct {
	// Namespace and Names narrow the import when they are set.
	Namespace string
	Names     []string
	// SystemNamespace is wheelhouse's own, where repositories' Secrets go.
	SystemNamespace string
	ValuesToSecret  bool

	// RepositoryFile is Helm's repositories.yaml, or "" for the usual one.
	RepositoryFile string
	// Repos are further repositories, each as [NAME=]URL.
	Repos     []string
	PlainHTTP bool
	CacheDir  string
}

// Result is the manifests, and what a person must know about them.
type Result struct {
	Objects               []any
	Imported              int
	LeftOut, Notes, Steps []string
}

// candidate is a release on its way to a service config.
type candidate struct {
	// origin names it as its present tool does.
	origin  string
	release api.ReleaseReference
	spec    api.ServiceConfigSpec
	values  map[string]any
	// needs are the origins of its dependencies.
	needs []string
}

type importer struct {
	Options
	Result
	kube       *kube.Client
	configs    []api.ShturvalServiceConfig
	repos      []api.ShturvalRepoConfig
	candidates []*candidate
	// names holds, by origin, the service configs that exist or are printed.
	names map[string]string
	met   []string
	// charts is nil until openRepo needs it.
	charts *chartrepo.Client
}

func begin(ctx context.Context, c *kube.Client, o Options) (*importer, error) {
	var configs api.ShturvalServiceConfigList
	var repos api.ShturvalRepoConfigList
	// An import may come before wheelhouse is installed.
	if err := c.List(ctx, &configs); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("list the service configs: %w", err)
	}
	if err := c.List(ctx, &repos); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("list the repositories: %w", err)
	}
	return &importer{Options: o, kube: c, configs: configs.Items, repos: repos.Items, names: map[string]string{}}, nil
}

func (m *importer) note(origin, format string, args ...any) {
	m.Notes = append(m.Notes, origin+": "+fmt.Sprintf(format, args...))
}

// configOf returns the service config that names a release, or nil.
func (m *importer) configOf(release api.ReleaseReference) *api.ShturvalServiceConfig {
	for i := range m.configs {
		if serviceconfig.WantedRelease(&m.configs[i]) == release {
			return &m.configs[i]
		}
	}
	return nil
}

// wants reports whether a release was asked for and has no service config yet.
func (m *importer) wants(namespace, name string, release api.ReleaseReference) bool {
	origin := namespace + "/" + name
	if ssc := m.configOf(release); ssc != nil {
		m.names[origin] = ssc.Name
	}
	if m.Namespace != "" && namespace != m.Namespace || len(m.Names) > 0 && !slices.Contains(m.Names, name) {
		return false
	}
	if m.met = append(m.met, name); m.names[origin] != "" {
		m.note(origin, "has the service config %s already", m.names[origin])
	}
	return m.names[origin] == ""
}

// running is a release's deployed revision.
type running struct {
	*helm.Release
	revision int
	labels   map[string]string
	payload  []byte
	values   map[string]any
}

func (m *importer) readRelease(ctx context.Context, origin string, ref api.ReleaseReference) (*running, error) {
	store := storage.Store{Target: m.kube.AsTarget(), Release: ref}
	history, err := store.History(ctx)
	if err != nil {
		return nil, err
	}
	deployed := history.Deployed()
	if deployed == nil {
		return nil, fmt.Errorf("no revision of the release %s/%s is deployed; install it, or write its service config by hand", ref.Namespace, ref.Name)
	}
	if last := history.Last(); last != deployed {
		m.note(origin, "revision %d is %s, so wheelhouse will make a new one from the input of revision %d", last.Revision, last.Status, deployed.Revision)
	}
	body, err := store.Load(ctx, deployed)
	if err != nil {
		return nil, err
	}
	r := &running{revision: deployed.Revision, labels: deployed.Labels, payload: body.Payload}
	if r.Release, err = helm.Decode(body.Payload); err != nil {
		return nil, fmt.Errorf("the record of revision %d cannot be read: %w", deployed.Revision, err)
	}
	r.values, err = r.GivenValues()
	return r, err
}

// emit prints an object, and returns it so that more can be added.
func (m *importer) emit(apiVersion, kind, namespace, name, field string, content any) map[string]any {
	metadata := map[string]any{"name": name}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	obj := map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, field: content}
	m.Objects = append(m.Objects, obj)
	return obj
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// addRepo returns the name of a repository with this spec, and prints it unless there is one.
func (m *importer) addRepo(wish string, spec api.RepoConfigSpec, secret map[string][]byte) string {
	wish = strings.Trim(notInNames.ReplaceAllString(strings.ToLower(wish), "-"), "-")
	name := free(strings.TrimPrefix(wish+"-", "-"), func(name string) bool {
		return slices.ContainsFunc(m.repos, func(r api.ShturvalRepoConfig) bool { return r.Name == name })
	})
	if len(secret) > 0 {
		spec.SecretRef = &api.SecretReference{Namespace: m.SystemNamespace, Name: name + "-repository"}
		m.emit("v1", "Secret", m.SystemNamespace, spec.SecretRef.Name, "data", secret)
	}
	repo := api.ShturvalRepoConfig{Spec: spec}
	repo.Name = name
	m.repos = append(m.repos, repo)
	m.emit(api.GroupVersion.String(), api.KindRepoConfig, "", name, "spec", spec)
	return name
}

// free returns the stem without its final hyphen, or else with the first number that is not taken.
func free(stem string, taken func(string) bool) string {
	name := strings.TrimSuffix(stem, "-")
	for n := 2; name == "" || taken(name); n++ {
		name = fmt.Sprint(stem, n)
	}
	return name
}

// finish names the candidates and prints them.
func (m *importer) finish() *Result {
	for _, name := range m.Names {
		if !slices.Contains(m.met, name) {
			m.LeftOut = append(m.LeftOut, name+": there is no such release; check the name and --namespace")
		}
	}
	taken, wishes := map[string]bool{}, map[string]int{}
	for _, ssc := range m.configs {
		taken[ssc.Name] = true
		wishes[ssc.Name]++
	}
	for _, c := range m.candidates {
		wishes[c.release.Name]++
	}
	for _, c := range m.candidates {
		name := c.release.Name
		if wishes[name] > 1 {
			name = free(c.release.Namespace+"-"+name+"-", func(name string) bool { return taken[name] || wishes[name] > 0 })
			c.spec.ReleaseName = c.release.Name
		}
		m.names[c.origin], taken[name] = name, true
	}
	for _, c := range m.candidates {
		name := m.names[c.origin]
		for _, need := range c.needs {
			if m.names[need] == "" {
				m.note(c.origin, "its dependency on %s is dropped, since that is not imported", need)
			} else {
				c.spec.Dependency = append(c.spec.Dependency, m.names[need])
			}
		}
		c.spec.Namespace = c.release.Namespace
		m.placeValues(c, name)
		m.emit(api.GroupVersion.String(), api.KindServiceConfig, "", name, "spec", c.spec)
	}
	m.Imported = len(m.candidates)
	return &m.Result
}

func (m *importer) placeValues(c *candidate, name string) {
	data := values.Canonical(c.values)
	switch {
	case len(c.values) == 0:
	case m.ValuesToSecret || len(data) > values.MaxSize:
		// JSON is YAML, and keeps every value's type.
		secret := name + "-wheelhouse-values"
		m.emit("v1", "Secret", c.release.Namespace, secret, "data", map[string][]byte{"values.yaml": data})["type"] = corev1.SecretTypeOpaque
		c.spec.ValuesFrom = append(c.spec.ValuesFrom, api.ValuesSource{Kind: "Secret", Name: secret})
	default:
		c.spec.CustomValues = &runtime.RawExtension{Raw: data}
	}
}

const (
	stepApply = "kubectl apply --server-side -f FILE    # client-side apply would drop the nulls in values"
	stepWait  = "wheelhouse wait --all"
)

// Package gitcharts offers the folders of a Git repository as charts.
//
// A folder is packed when a release first asks for it at a commit. It is known by
// its content alone, so a commit that leaves it as it is upgrades nothing.
// Its version is never changed. A folder that cannot be read is an error, never an empty chart.
package gitcharts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// DefaultInterval is shorter than an index's, since a look costs one listing of refs.
const DefaultInterval = time.Minute

// Settings say where the folders are.
type Settings struct {
	Remote   checkout.Remote
	Path     string
	Interval time.Duration
}

// SecretData returns the data of a Secret, or an error if there is none.
type SecretData func(api.SecretReference) (map[string][]byte, error)

// Check refuses a spec with git set that no remote could satisfy. It does no I/O.
func Check(spec *api.RepoConfigSpec) error {
	_, err := settingsOf(spec)
	return err
}

func settingsOf(spec *api.RepoConfigSpec) (Settings, error) {
	s := Settings{
		Remote: checkout.Remote{URL: spec.URL, Ref: checkout.Ref(spec.Git.Ref), PlainHTTP: spec.PlainHTTP},
		Path:   cleanPath(spec.Git.Path),
	}
	refusal, refused := errors.AsType[*checkout.Error](s.Remote.Check())
	ref := spec.Git.Ref
	switch {
	case len(slices.DeleteFunc([]string{ref.Branch, ref.Tag, ref.Semver, ref.Commit}, func(field string) bool { return field == "" })) > 1:
		return s, errors.New("spec.git.ref: set only one of branch, tag, semver and commit")
	case refused && refusal.Reason == checkout.InvalidURL:
		return s, fmt.Errorf("spec.url: %w", refusal)
	case refused:
		return s, fmt.Errorf("spec.git.%w", refusal)
	case !fs.ValidPath(s.Path):
		return s, errors.New("spec.git.path leaves the repository; write a path from its root, without .. or a slash in front")
	case spec.Verify != nil:
		return s, errors.New("spec.verify is for packaged charts; to admit only signed commits, use spec.git.verify")
	case spec.Insecure:
		return s, errors.New("spec.insecure does not apply to Git; give the server's CA as ca.crt in spec.secretRef")
	}
	return s, nil
}

func cleanPath(typed string) string { return path.Clean(strings.TrimSpace(typed)) }

// ReadSettings reads a spec with git set, and the Secrets that it names.
func ReadSettings(spec *api.RepoConfigSpec, interval time.Duration, read SecretData) (Settings, error) {
	s, err := settingsOf(spec)
	if err != nil {
		return s, err
	}
	s.Interval, s.Remote.Login = interval, map[string][]byte{}
	if spec.SecretRef != nil {
		data, err := read(*spec.SecretRef)
		if err != nil {
			return s, fmt.Errorf("spec.secretRef: %w", err)
		}
		maps.Copy(s.Remote.Login, data)
	}
	if login := s.Remote.Login; spec.Username+spec.Password != "" && login["password"] == nil && login["token"] == nil && login["bearerToken"] == nil {
		login["username"], login["password"] = []byte(spec.Username), []byte(spec.Password)
	}
	if spec.Git.Verify != nil {
		data, err := read(spec.Git.Verify.SecretRef)
		if err != nil {
			return s, fmt.Errorf("spec.git.verify.secretRef: %w", err)
		}
		// An empty Secret must not switch the check off.
		s.Remote.Signers = map[string][]byte{}
		maps.Copy(s.Remote.Signers, data)
	}
	return s, nil
}

// Open returns a repository by name. What was known of it is dropped when its settings have changed.
func Open(client *chartrepo.Client, name string, s Settings, dependencies Dependencies) *chartrepo.Repo {
	all, _ := json.Marshal(s) // it has only texts, bytes and numbers
	return client.OpenBackend(name, digest.Of(all), s.Interval, func() chartrepo.Backend {
		return &backend{Settings: s, dependencies: dependencies}
	})
}

// Is reports whether Open has given a repository.
func Is(repo *chartrepo.Repo) bool {
	_, ok := repo.Backend().(*backend)
	return ok
}

package gitcharts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Dependencies downloads a chart from a repository as Chart.yaml names it: by its URL, or as @NAME.
// What it knows of that repository must be no older than since.
type Dependencies func(ctx context.Context, repository string, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, []byte, error)

// plainName keeps a dependency's name from being a path, here or in its registry.
var plainName = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]*$`)

// remoteDependency is a subchart that another repository must supply.
type remoteDependency struct {
	name, version, repository string
	// parent is the path in the archive of the chart that needs it: empty, or ending in a slash.
	parent string
}

// explain leaves out the advice for a service config that a repository's error may have.
func (d remoteDependency) explain(err error) error {
	where := d.repository
	if address, bad := chartrepo.ParseURL(where); bad == nil {
		where = chartrepo.Public(address)
	}
	if _, missing := errors.AsType[*chartrepo.NotOfferedError](err); missing {
		return fmt.Errorf("%s does not offer the dependency %s %s; correct Chart.yaml and Chart.lock, or publish it", where, d.name, d.version)
	}
	return fmt.Errorf("the dependency %s needs %s, which is reached as a ShturvalRepoConfig with that URL says, if there is one: %w", d.name, where, err)
}

// read returns a chart's files with its file:// dependencies among them, and notes the other
// dependencies. The chart will be at the path parent in the archive.
func (r *chartReader) read(folder, parent string, depth int) (files, error) {
	all, own, err := r.readAlone(folder)
	if err != nil {
		return nil, err
	}
	return all, r.addDependencies(all, own, folder, parent, depth)
}

func (r *chartReader) readAlone(folder string) (files, *chart.Chart, error) {
	all, err := r.readFiles(folder)
	if err != nil {
		return nil, nil, err
	}
	archive, err := all.archive()
	if err != nil {
		return nil, nil, err
	}
	own, err := helm.Inspect(archive)
	return all, own, err
}

func (r *chartReader) addDependencies(all files, own *chart.Chart, folder, parent string, depth int) error {
	for i, wanted := range own.Metadata.Dependencies {
		if !plainName.MatchString(wanted.Name) {
			return fmt.Errorf("Chart.yaml: %q cannot be the name of a dependency; correct it", wanted.Name) //nolint:staticcheck // It is a file's name.
		}
		if wanted.Repository == "" {
			continue // it must be in charts/, and loading the chart checks that
		}
		d := remoteDependency{wanted.Name, wanted.Version, normalRepository(wanted.Repository), parent}
		local, isLocal := strings.CutPrefix(wanted.Repository, "file://")
		if !isLocal {
			if err := d.applyLock(own.Lock, i); err != nil {
				return err
			}
		}
		committed, err := isCommitted(own, d)
		switch {
		case err != nil:
			return err
		case committed:
		case isLocal:
			if err := r.addLocal(all, d, folder, local, depth); err != nil {
				return fmt.Errorf("the dependency %s in %q: %w", d.name, local, err)
			}
		default:
			if _, bad := chartrepo.ParseURL(d.repository); bad != nil && !strings.HasPrefix(d.repository, "@") {
				return fmt.Errorf("the repository of the dependency %s must begin with https://, http://, oci://, file:// or @; correct Chart.yaml", d.name)
			}
			r.remote = append(r.remote, d)
		}
	}
	return nil
}

func normalRepository(repository string) string {
	if name, ok := strings.CutPrefix(repository, "alias:"); ok {
		return "@" + name
	}
	return strings.TrimRight(strings.TrimSpace(repository), "/")
}

// applyLock takes the version from the lock, if there is one. For @NAME that also has the URL.
func (d *remoteDependency) applyLock(lock *chart.Lock, position int) error {
	if lock == nil {
		return nil
	}
	// Helm writes the lock in the order of Chart.yaml, which tells two aliases of one chart apart.
	for _, locked := range slices.Concat(lock.Dependencies[min(position, len(lock.Dependencies)):], lock.Dependencies) {
		if locked != nil && locked.Name == d.name && allows(d.version, locked.Version) &&
			(normalRepository(locked.Repository) == d.repository || strings.HasPrefix(d.repository, "@")) {
			d.version, d.repository = locked.Version, normalRepository(locked.Repository)
			return nil
		}
	}
	return fmt.Errorf("its Chart.lock does not match the dependency %s %s of Chart.yaml; run `helm dependency update`, and commit the lock", d.name, d.version)
}

// isCommitted reports whether the chart's charts/ folder has a dependency already.
func isCommitted(own *chart.Chart, d remoteDependency) (bool, error) {
	var other error
	for _, sub := range own.Dependencies() {
		if sub.Name() == d.name && allows(d.version, sub.Metadata.Version) {
			return true, nil
		}
		if sub.Name() == d.name {
			other = fmt.Errorf("its charts/ folder has %s %s, but it needs %s; remove that from Git, or run `helm dependency build`", d.name, sub.Metadata.Version, d.version)
		}
	}
	return false, other
}

func (r *chartReader) addLocal(all files, d remoteDependency, from, relative string, depth int) error {
	folder := path.Join(from, relative)
	switch {
	case path.IsAbs(relative) || !fs.ValidPath(folder):
		return errors.New("the path leaves the repository; write one from the chart's folder to another in it")
	case depth >= maxNesting:
		return fmt.Errorf("dependencies nest deeper than the limit of %d; remove one that forms a cycle", maxNesting)
	}
	subchart, own, err := r.readAlone(folder)
	if err != nil {
		return err
	}
	if own.Name() != d.name || !allows(d.version, own.Metadata.Version) {
		return fmt.Errorf("the folder holds %s %s, which does not match %s %s; correct Chart.yaml", own.Name(), own.Metadata.Version, d.name, d.version)
	}
	at := "charts/" + d.name + "-" + own.Metadata.Version + "/"
	if err := r.addDependencies(subchart, own, folder, d.parent+at, depth+1); err != nil {
		return err
	}
	for name, content := range subchart {
		all[at+name] = content
	}
	return nil
}

// Supplies reports whether a RepoConfig is the repository that a dependency names.
func Supplies(rc *api.ShturvalRepoConfig, repository string) bool {
	if rc.Spec.Git != nil || rc.DeletionTimestamp != nil {
		return false
	}
	own, ownErr := chartrepo.ParseURL(rc.Spec.URL)
	wanted, wantedErr := chartrepo.ParseURL(repository)
	return repository == "@"+rc.Name || ownErr == nil && wantedErr == nil && chartrepo.Public(own) == chartrepo.Public(wanted)
}

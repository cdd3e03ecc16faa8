package gitcharts

import (
	"errors"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

// A packed folder's Source is stored on Helm records, as git:NAME:FILES:CONTENT. NAME is what the
// service config calls it, FILES a digest of what the commit holds for it, and CONTENT the chart's digest.
const sourcePrefix = "git:"

func sourceOf(name, files, content string) string {
	return sourcePrefix + name + ":" + files + ":" + content
}

// IsSourceOf reports whether a Source is that of a folder by this name, which need not be the name in its Chart.yaml.
func IsSourceOf(source, name string) bool { return strings.HasPrefix(source, sourcePrefix+name+":") }

// ContentOf returns the digest of a packed folder's chart, or "" for any other chart.
func ContentOf(chart chartrepo.ResolvedChart) string {
	if !strings.HasPrefix(chart.Source, sourcePrefix) {
		return ""
	}
	return chart.Source[strings.LastIndex(chart.Source, ":")+1:]
}

// folderError says why a commit gives no chart. The remote has answered, so the repository's status does not show it.
type folderError struct {
	cause error
	// sameFiles begins the Source of the same files, if they could be read and only a dependency is missing.
	sameFiles string
}

func (e *folderError) Error() string { return e.cause.Error() }
func (e *folderError) Unwrap() error { return e.cause }

// IsFolderError reports whether an error is about a folder, and not about the remote.
func IsFolderError(err error) bool {
	_, ok := errors.AsType[*folderError](err)
	return ok
}

// HoldsChangeBack reports whether an error keeps a change in Git from a release that runs
// the given Source. An outage of a dependency's repository does not, while the folder is unchanged.
func HoldsChangeBack(err error, deployed string) bool {
	e, ok := errors.AsType[*folderError](err)
	return ok && (e.sameFiles == "" || !strings.HasPrefix(deployed, e.sameFiles))
}

package helm

import (
	"cmp"
	"os"

	"helm.sh/helm/v3/pkg/helmpath"
)

// RepositoryFile is where the Helm CLI keeps the user's repositories.
func RepositoryFile() string {
	return cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
}

package lint

import (
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func (s subject) checkRepository() {
	spec := decode[api.ShturvalRepoConfig](s).Spec
	if spec.URL == "" {
		return // the schema check has reported it
	}
	if spec.Git != nil {
		s.refuse(path{"spec", "git"}, gitcharts.Check(&spec))
		return
	}
	if strings.HasSuffix(strings.TrimRight(spec.URL, "/ "), ".git") {
		s.report(Warning, path{"spec", "url"}, "looks like a Git repository; to use its folders as charts, add spec.git")
	}
	_, err := chartrepo.ParseURL(spec.URL)
	s.refuse(path{"spec", "url"}, err)
}

// checkPin refuses a digest for a chart that has none.
func (s subject) checkPin(ssc *api.ShturvalServiceConfig, repo subject) {
	if q, _ := chartrepo.ParseQuery(ssc.Spec.Chart, ssc.Spec.Version); q.Digest != "" && decode[api.ShturvalRepoConfig](repo).Spec.Git != nil {
		s.report(Error, path{"spec", "version"}, "a chart in Git has no digest to pin; remove it, and set spec.git.ref.commit of the repository %s", repo.GetName())
	}
}

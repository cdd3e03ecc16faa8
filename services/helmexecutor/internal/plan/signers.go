package plan

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// touchByKeys adds the releases whose charts a proposed Secret would have verified again.
func (p *proposal) touchByKeys(ctx context.Context) error {
	if len(p.inputs.sources) == 0 {
		return nil
	}
	if err := p.ReadRepos(ctx, p.reader.Kube); err != nil {
		return err
	}
	for name, ssc := range p.Configs {
		if rc := p.Repos[ssc.Spec.RepoName]; rc != nil && rc.Spec.Verify != nil {
			if key := p.reader.Catalog.SecretOf(rc.Spec.Verify); p.inputs.covers(kube.CoreRef("Secret", key.Namespace, key.Name)) {
				p.touched = append(p.touched, name)
			}
		}
	}
	return nil
}

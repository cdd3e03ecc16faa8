package admission

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// gatherFor leaves time to answer within the webhook's timeout.
const gatherFor = 3 * time.Second

type validator struct{ *host.Env }

func (v validator) validate(ctx context.Context, old, ssc *api.ShturvalServiceConfig) answer {
	ctx, cancel := context.WithTimeout(ctx, gatherFor)
	defer cancel()
	around, err := v.gather(ctx, ssc)
	if err != nil {
		v.Log.Warn("cannot read a service config's surroundings", "object", ssc.Name, "error", err)
		around = surroundings{unknown: true}
	}
	return validate(old, ssc, around)
}

// gather reads only what a service config leads to, so its cost does not grow with the cluster.
func (v validator) gather(ctx context.Context, ssc *api.ShturvalServiceConfig) (surroundings, error) {
	around := surroundings{others: map[string]*api.ShturvalServiceConfig{}}
	release := serviceconfig.WantedRelease(ssc).Name
	queue := []lookup{{name: release}, {releaseName: release}}
	queue = append(queue, needs(ssc)...)
	for asked := (map[lookup]bool{{name: ssc.Name}: true}); len(queue) > 0; queue = queue[1:] {
		if asked[queue[0]] {
			continue
		}
		asked[queue[0]] = true
		found, err := v.find(ctx, queue[0])
		if err != nil {
			return around, err
		}
		for i, other := range found {
			if other.Name != ssc.Name {
				around.others[other.Name], asked[lookup{name: other.Name}] = &found[i], true
				queue = append(queue, needs(&other)...)
			}
		}
	}

	if around.repoMissing = len(validation.IsDNS1123Subdomain(ssc.Spec.RepoName)) > 0; around.repoMissing {
		return around, nil
	}
	_, err := v.Kube.Metadata.Resource(serviceconfig.RepoResource).Get(ctx, ssc.Spec.RepoName, metav1.GetOptions{})
	around.repoMissing = apierrors.IsNotFound(err)
	return around, client.IgnoreNotFound(err)
}

// lookup asks for service configs by one of its fields.
type lookup struct{ name, class, releaseName string }

func needs(ssc *api.ShturvalServiceConfig) (all []lookup) {
	for _, name := range ssc.Spec.Dependency {
		all = append(all, lookup{name: name})
	}
	for _, class := range ssc.Spec.DependencyClass {
		all = append(all, lookup{class: class})
	}
	return all
}

func (v validator) find(ctx context.Context, l lookup) ([]api.ShturvalServiceConfig, error) {
	var by client.ListOption
	switch {
	case l.name != "":
		by = client.MatchingFields{"metadata.name": l.name}
	case l.releaseName != "":
		by = client.MatchingFields{"spec.releaseName": l.releaseName}
	default:
		by = client.MatchingLabels{api.LabelClass: l.class}
	}
	// What cannot be a name or a class matches nothing.
	if l == (lookup{}) || l.name != "" && len(validation.IsDNS1123Subdomain(l.name)) > 0 || len(validation.IsValidLabelValue(l.class)) > 0 {
		return nil, nil
	}
	var list api.ShturvalServiceConfigList
	err := v.Kube.List(ctx, &list, by)
	return list.Items, err
}

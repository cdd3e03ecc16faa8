package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// neighbours reads other service configs, each once.
type neighbours struct {
	*pass
	byName  map[string]*api.ShturvalServiceConfig // nil for one that does not exist
	byClass map[string][]string
}

func (n *neighbours) named(ctx context.Context, name string) (ssc *api.ShturvalServiceConfig, err error) {
	ssc, known := n.byName[name]
	if !known {
		ssc, err = serviceconfig.Get(ctx, n.Kube, name)
		n.byName[name] = ssc
	}
	return ssc, err
}

func (n *neighbours) members(ctx context.Context, class string) ([]string, error) {
	if names, known := n.byClass[class]; known || class == "" || len(validation.IsValidLabelValue(class)) > 0 {
		return names, nil
	}
	var list api.ShturvalServiceConfigList
	if err := n.Kube.List(ctx, &list, client.MatchingLabels{api.LabelClass: class}); err != nil {
		return nil, fmt.Errorf("list the service configs of class %s: %w", class, err)
	}
	n.byClass[class] = nil
	for i, member := range list.Items {
		n.byName[member.Name], n.byClass[class] = &list.Items[i], append(n.byClass[class], member.Name)
	}
	return n.byClass[class], nil
}

// awaitDependencies returns a setback unless all that the service config depends on is ready.
func (p *pass) awaitDependencies(ctx context.Context, lookForCycle bool) error {
	if len(p.ssc.Spec.Dependency)+len(p.ssc.Spec.DependencyClass) == 0 {
		return nil
	}
	n := &neighbours{p, map[string]*api.ShturvalServiceConfig{p.ssc.Name: p.ssc}, map[string][]string{}}
	unmet, err := n.unmet(ctx)
	var cycle []string
	// What is ready waits for no release that does not exist yet. A cycle through a manual one shows at the first upgrade.
	if err == nil && lookForCycle && (unmet != nil || p.ssc.Status.Release != nil) {
		cycle, err = n.cycle(ctx)
	}
	switch {
	case err != nil:
		return err
	case cycle != nil:
		return waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, fallbackLook,
			"The dependencies form a cycle: %s; remove one of them", strings.Join(cycle, " -> "))
	case unmet != nil:
		return waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, fallbackLook, "Waiting for %s", kube.JoinFirstFew(unmet, "; "))
	}
	return nil
}

// awaitTheirVersions returns a setback while a dependency's range has a newer
// version on offer. One refresh may bring new versions of both, and no status shows that yet.
func (p *pass) awaitTheirVersions(ctx context.Context) error {
	for _, name := range p.ssc.Spec.Dependency {
		other, err := serviceconfig.Get(ctx, p.Kube, name)
		if other == nil {
			return cmp.Or(err, errOvertaken)
		}
		query := chartrepo.Query{Chart: other.Spec.Chart, Version: other.Spec.Version, Installed: other.Status.CurrentVersion}
		if query.Exact() || other.Status.AppliedMode != api.ModeAuto {
			continue
		}
		// A dependency whose repository is in trouble stays as it is.
		repo, since, err := p.repository(ctx, other.Spec.RepoName)
		var pick chartrepo.ResolvedChart
		if err == nil {
			err = patiently(ctx, func() (err error) {
				pick, err = repo.Resolve(ctx, query, since)
				return err
			})
		}
		if err == nil && query.MovesTo(pick) {
			return waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, fallbackLook,
				"Waiting for %s, which has yet to move to version %s", name, pick.Version)
		}
	}
	return nil
}

// unmet describes the dependencies that are not ready, those that need a person first.
func (n *neighbours) unmet(ctx context.Context) ([]string, error) {
	var wrong, slow []string
	for _, name := range n.ssc.Spec.Dependency {
		dependency, err := n.named(ctx, name)
		ready := false
		if dependency != nil {
			ready, err = n.ready(ctx, dependency)
		}
		switch {
		case err != nil:
			return nil, err
		case dependency == nil:
			wrong = append(wrong, fmt.Sprintf("%q, which does not exist (create it, or correct spec.dependency)", name))
		case dependency.DeletionTimestamp != nil:
			wrong = append(wrong, name+", which is being deleted")
		case serviceconfig.BeingRemoved(dependency):
			wrong = append(wrong, name+", which is absent")
		case !ready:
			slow = append(slow, name+", which is not ready")
		}
	}
	for _, class := range n.ssc.Spec.DependencyClass {
		members, err := n.members(ctx, class)
		members = slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == n.ssc.Name })
		ready := false
		for i := 0; err == nil && !ready && i < len(members); i++ {
			ready, err = n.ready(ctx, n.byName[members[i]])
		}
		switch {
		case err != nil:
			return nil, err
		case len(members) == 0:
			wrong = append(wrong, fmt.Sprintf("the class %q, which no other service config has (give one that serviceclass, or correct spec.dependencyclass)", class))
		case !ready:
			slow = append(slow, fmt.Sprintf("the class %s, of which none is ready (%s)", class, kube.JoinFirstFew(members, ", ")))
		}
	}
	return append(wrong, slow...), nil
}

// ready does not trust status.ready alone: new input may not have reached the status yet.
func (n *neighbours) ready(ctx context.Context, ssc *api.ShturvalServiceConfig) (bool, error) {
	s := &ssc.Status
	if !s.Ready || s.ObservedGeneration != ssc.Generation || !serviceconfig.Readiness(ssc).Ready {
		return false, nil
	}
	patches, err := serviceconfig.Patches(ctx, n.Kube, ssc.Name)
	if err != nil || serviceconfig.PatchesDigest(patches) != s.AppliedPatchesDigest {
		return false, err
	}
	if s.AppliedMode == api.ModeManual {
		return true, nil
	}
	_, versions, err := n.readSources(ctx, ssc)
	return err == nil && versions == s.InstalledValuesFrom, err
}

// cycle reads all that the service config depends on, directly or not.
func (n *neighbours) cycle(ctx context.Context) ([]string, error) {
	graph := serviceconfig.Graph{}
	for queue := []string{n.ssc.Name}; len(queue) > 0; queue = queue[1:] {
		ssc, err := n.named(ctx, queue[0])
		if err != nil {
			return nil, err
		}
		if _, seen := graph[queue[0]]; seen || ssc == nil {
			continue
		}
		graph[ssc.Name] = serviceconfig.NodeOf(ssc)
		queue = append(queue, ssc.Spec.Dependency...)
		for _, class := range ssc.Spec.DependencyClass {
			members, err := n.members(ctx, class)
			if err != nil {
				return nil, err
			}
			queue = append(queue, members...)
		}
	}
	return graph.Cycle(n.ssc.Name), nil
}

// awaitDependents returns a setback while something needs the release.
func (p *pass) awaitDependents(ctx context.Context) error {
	var list api.ShturvalServiceConfigList
	if err := p.Kube.List(ctx, &list); err != nil {
		return failure(api.ConditionUninstall, api.ReasonErrorCheckSscStatus, fmt.Errorf("list the service configs: %w", err))
	}
	graph := make(serviceconfig.Graph, len(list.Items))
	for i := range list.Items {
		graph[list.Items[i].Name] = serviceconfig.NodeOf(&list.Items[i])
	}
	if blockers := graph.Blockers(p.ssc.Name); len(blockers) > 0 {
		return waiting(api.ConditionUninstall, api.ReasonWaitingUninstallDependency, fallbackLook,
			"The release keeps running for what depends on it: %s; remove those, or their dependency, first", kube.JoinFirstFew(blockers, ", "))
	}
	return nil
}

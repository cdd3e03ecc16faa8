package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/newer"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// laterCluster is the cluster as a chart would see it after an upgrade of Kubernetes.
type laterCluster struct {
	now     version.Info
	version version.Info
	apis    []string
}

func (c laterCluster) String() string { return "Kubernetes 1." + c.version.Minor }

// checkKubernetes looks at the revision that runs, and at what its chart would give on the later cluster.
func (t trials) checkKubernetes(ctx context.Context, r outdated) (*apiv1.KubernetesCheck, error) {
	o, err := t.observe(ctx, r.out.Name)
	if err != nil {
		return nil, err
	}
	deployed := o.Release.History.Deployed()
	if deployed == nil {
		return nil, errors.New("its Helm record is gone; see `wheelhouse why " + r.out.Name + "`")
	}
	stored, err := o.Release.Load(ctx, deployed)
	if err != nil {
		return nil, err
	}
	served, err := o.Release.Store.Target.APIs.Since(ctx, o.At.Add(-time.Minute))
	if err != nil {
		return nil, err
	}
	later := laterCluster{served.Version, t.kubeVersion, served.After(t.kubeVersion)}
	check := &apiv1.KubernetesCheck{Version: later.version.GitVersion[1:]}
	removed, err := later.removedAPIs(helm.Result{Release: stored.Release})
	if err != nil {
		return nil, err
	}
	check.Blockers = slices.Concat(later.outOfRange(stored.KubeRange()), removed)

	switch running, err := t.cluster.reader.ReadCandidate(ctx, o, helm.WithoutFluxDigest(r.out.Version)); {
	case errors.Is(err, chartrepo.ErrSlow):
		return nil, err
	case err != nil:
		check.Notes = append(check.Notes, "Only the revision that runs was checked, since its chart cannot be read: "+err.Error())
	default:
		later.checkRendered(ctx, check, running, r.out.Version, o.SSC.Status.FollowsAPIs)
	}
	if len(check.Blockers) > 0 && check.LowestVersion == "" && r.out.Error == "" {
		if err := t.findLowest(ctx, check, later, o, r.newer.All); err != nil {
			return nil, err
		}
	}
	for _, texts := range [][]string{check.Blockers, check.Notes} {
		for i, text := range texts {
			texts[i] = kube.Printable(redact.Text(ctx, text))
		}
	}
	if ctx.Err() != nil { // a render that was cut short has said nothing about its chart
		return nil, fmt.Errorf("the check against %s has not ended within %s; run it again, since the charts are now cached", later, answerWithin)
	}
	return check, nil
}

// checkRendered adds what the chart that runs would do on the later cluster. A chart may choose its APIs by what it finds there.
func (c laterCluster) checkRendered(ctx context.Context, check *apiv1.KubernetesCheck, running *state.Candidate, chartVersion string, followsAPIs bool) {
	blockers, err := c.blockersOf(ctx, running)
	if err != nil {
		if _, today := running.Render(ctx, running.Values()); today != nil {
			check.Notes = append(check.Notes, "Only the revision that runs was checked: "+today.Error())
			return
		}
		blockers = []string{fmt.Sprintf("On %s, %v", c, err)}
	}
	if len(blockers) > 0 || len(check.Blockers) == 0 {
		check.Blockers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(check.Blockers, blockers))))
		return
	}
	// The executor renders anew when the served APIs change, and not for a new version of Kubernetes alone.
	if followsAPIs {
		if left, err := c.removedOn(ctx, running, c.now); err == nil && len(left) == 0 {
			check.Blockers, check.Notes = nil, append(check.Notes, "It uses an API that "+c.String()+" removes, and is upgraded to another by itself once that is gone")
			return
		}
	}
	check.LowestVersion = chartVersion
	check.Notes = append(check.Notes, "The same version does without those APIs when it is rendered on "+c.String()+". After that upgrade, change a value to have it rendered again")
}

func (t trials) findLowest(ctx context.Context, check *apiv1.KubernetesCheck, later laterCluster, o *state.Observed, versions []string) (slow error) {
	var unusable []string
	ranges := map[string]helm.KubeRange{}
	check.LowestVersion = newer.Lowest(versions, func(chartVersion string) bool {
		if slow != nil {
			return false
		}
		var blockers []string
		candidate, err := t.cluster.reader.ReadCandidate(ctx, o, chartVersion)
		if err == nil {
			ranges[chartVersion] = candidate.KubeRange
			blockers, err = later.blockersOf(ctx, candidate)
		}
		if errors.Is(err, chartrepo.ErrSlow) {
			slow = err
		} else if err != nil {
			unusable = append(unusable, chartVersion)
		}
		return err == nil && len(blockers) == 0
	})
	if len(unusable) > 0 {
		check.Notes = append(check.Notes, "These versions were passed over, since they cannot be read, or rendered with its values: "+kube.JoinFirstFew(unusable, ", "))
	}
	if needed := ranges[check.LowestVersion]; !needed.Allows(later.now.GitVersion) {
		check.Notes = append(check.Notes, fmt.Sprintf("Version %s needs Kubernetes %s, so it cannot be installed on %s first", check.LowestVersion, needed, later.now.GitVersion))
	}
	return slow
}

// blockersOf returns an error if the chart cannot be rendered there.
func (c laterCluster) blockersOf(ctx context.Context, candidate *state.Candidate) ([]string, error) {
	if blockers := c.outOfRange(candidate.KubeRange); blockers != nil {
		return blockers, nil
	}
	return c.removedOn(ctx, candidate, c.version)
}

// removedOn is removedAPIs of a chart that is shown the later cluster's APIs, and the given version.
func (c laterCluster) removedOn(ctx context.Context, candidate *state.Candidate, shown version.Info) ([]string, error) {
	rendered, err := candidate.RenderOn(ctx, shown, c.apis)
	if err != nil {
		return nil, err
	}
	return c.removedAPIs(rendered)
}

func (c laterCluster) outOfRange(needed helm.KubeRange) []string {
	if needed.Allows(c.version.GitVersion) {
		return nil
	}
	return []string{fmt.Sprintf("The chart's kubeVersion is %q", needed)}
}

// removedAPIs names the objects, hooks and CRDs of kinds that the later cluster does not serve.
func (c laterCluster) removedAPIs(rendered helm.Result) (blockers []string, _ error) {
	objects, err := kube.Decode(rendered.Release.Output())
	if err != nil {
		return nil, fmt.Errorf("its manifest cannot be read: %w", err)
	}
	for _, obj := range slices.Concat(rendered.CRDs, objects) {
		if removal, removed := kube.RemovedBy(obj.GroupVersionKind(), c.version); removed {
			text := fmt.Sprintf("%s %s uses %s, which Kubernetes 1.%d removes", obj.GetKind(), obj.GetName(), obj.GetAPIVersion(), removal.Minor)
			if !removal.Replacement.Empty() {
				text += " in favour of " + removal.Replacement.GroupVersion().String()
			}
			blockers = append(blockers, text)
		}
	}
	return blockers, nil
}

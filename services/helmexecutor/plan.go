package helmexecutor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/objectdiff"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// planning is a pass that only predicts.
type planning struct {
	*pass
	proposal *proposal
	out      *apiv1.PlanResponse
}

// plan fills in what a reconcile would do, and returns the error that would stop it.
func (pr *proposal) plan(ctx context.Context, name string, out *apiv1.PlanResponse) error {
	look, err := pr.pass(name)
	p, ssc := planning{look, pr, out}, look.ssc
	ref, leaving := serviceconfig.WantedRelease(ssc), serviceconfig.BeingRemoved(ssc)
	if held := ssc.Status.Release; held != nil && leaving {
		ref = *held
	}
	out.Name, out.Chart, out.Release = name, ssc.Spec.Chart, place(ref)
	switch {
	case err != nil:
		return err
	case ssc.Status.AppliedMode == api.ModeManual:
		return p.nothing("The mode is manual")
	case ssc.DeletionTimestamp != nil && orphans(ssc) != "":
		return p.nothing("It is being deleted, and leaves its release as it is")
	}
	options, ignore, err := p.options()
	if err = errors.Join(err, helm.CheckReleaseName(ref.Name), chartrepo.CheckVersion(ssc.Spec.Version)); err != nil {
		return err
	}
	if old := ssc.Status.Release; old != nil && *old != ref {
		if there, err := p.open(ctx, *old, options, ignore); err != nil || len(there.History.Live()) > 0 {
			return cmp.Or(err, fmt.Errorf("the release is %s, and the spec names %s; to move it, go through the mode absent", place(*old), place(ref)))
		}
	}
	r, err := p.open(ctx, ref, options, ignore)
	if err != nil {
		return err
	}
	r.NoteValues = nil // noteFormerSecrets goes by path, so an ordinary old value stays readable
	if refusal, err := p.claim(ctx, r); err != nil || refusal != "" {
		if err == nil && leaving {
			return p.nothing(refusal)
		}
		return cmp.Or(err, errors.New(refusal))
	}
	if last := r.History.Last(); last != nil && last.Busy() {
		return fmt.Errorf("revision %d is %s; plan again once that has ended", last.Revision, last.Status)
	}
	if deployed := r.History.Deployed(); deployed != nil {
		out.FromVersion = deployed.Metadata.Version
	}
	if leaving {
		return p.planUninstall(ctx, r)
	}
	return p.planDeployment(ctx, r)
}

func (p planning) nothing(notes ...string) error {
	p.out.Action, p.out.Notes = apiv1.Action_ACTION_NONE, append(p.out.Notes, notes...)
	return nil
}

func (p planning) planUninstall(ctx context.Context, r *release.Release) error {
	if len(r.History) == 0 && len(p.ssc.Status.Inventory) == 0 {
		return p.nothing("The release is not installed")
	}
	p.out.Action = apiv1.Action_ACTION_UNINSTALL
	if p.ssc.Name == api.SelfName {
		return errors.New(selfStays(r.Store.Release))
	}
	if p.ssc.Spec.IsCritical {
		return errors.New("spec.iscritical is true; set it to false to remove the release")
	}
	order := p.proposal.Order()
	order[p.ssc.Name] = serviceconfig.NodeOf(p.ssc)
	if blockers := order.Blockers(p.ssc.Name); len(blockers) > 0 {
		p.out.Notes = append(p.out.Notes, "It stays until these are gone: "+kube.JoinFirstFew(blockers, ", "))
	}
	preview, err := r.PreviewUninstall(ctx, kube.ParseInventory(p.ssc.Status.Inventory))
	p.show(ctx, preview, p.planID(r, nil))
	return err
}

func (p planning) planDeployment(ctx context.Context, r *release.Release) error {
	w, err := p.want(ctx, r)
	if err != nil {
		return err
	}
	p.out.ToVersion = w.pick.Version
	verb := release.Upgrade
	switch decide(facts{history: r.History, wanted: w.input, reshaped: w.reshaped, rollback: r.Options.Rollback}) {
	case stepInstall:
		p.out.Action, verb = apiv1.Action_ACTION_INSTALL, release.Install
	case stepUpgrade:
		p.out.Action = apiv1.Action_ACTION_UPGRADE
	case stepHold, stepRollBack:
		return errors.New("this input has failed, and onFailure: rollback does not try it again; change the chart or the values")
	default:
		return p.planRest(ctx, r, w)
	}
	if cycle := p.proposal.Order().Cycle(p.ssc.Name); cycle != nil {
		return fmt.Errorf("the dependencies form a cycle: %s; remove one of them", strings.Join(cycle, " -> "))
	}
	for _, name := range p.ssc.Spec.Dependency {
		if p.proposal.live[name] == nil || !p.proposal.Release(name).Ready {
			p.out.Notes = append(p.out.Notes, "It waits for "+name+". What that brings, such as a CRD, is not in this plan")
		}
	}

	if err := p.noteFormerSecrets(ctx, r, w); err != nil {
		return err
	}
	content, crds, err := p.render(ctx, r, w, nil)
	if err != nil {
		return err
	}
	_, err = p.Kube.Metadata.Resource(kube.Namespaces).Get(ctx, p.ssc.Spec.Namespace, metav1.GetOptions{})
	id := p.planID(r, w)
	if apierrors.IsNotFound(err) {
		// The server dry-runs nothing in a namespace that does not exist.
		r.Options.SkipPreflight, p.out.Notes = true, append(p.out.Notes, "The namespace "+p.ssc.Spec.Namespace+" is created first")
	}
	preview, err := r.Preview(ctx, release.Revision{Verb: verb, Content: content, CRDs: crds, APIs: w.apis, Metadata: storage.Metadata{Input: w.input}})
	p.show(ctx, preview, id)
	return err
}

// show gives what is deleted by name alone: the Secrets that its values came from may be gone.
func (p planning) show(ctx context.Context, preview release.Preview, id string) {
	mask := func(text string) string { return redact.Text(ctx, text) }
	p.out.Id, p.out.NeedsApproval = id, id != "" && p.needsApproval(id)
	for _, e := range preview.Effects {
		ref := kube.RefOf(cmp.Or(e.After, e.Before))
		o := &apiv1.ObjectChange{
			Object: ref.String(), ApiVersion: ref.GroupVersion().String(), Operation: apiv1.Operation_OPERATION_CHANGE,
			Restarts: objectdiff.Restarts(e.Before, e.After), Unchecked: e.Unchecked,
		}
		switch {
		case e.After == nil:
			o.Operation = apiv1.Operation_OPERATION_DELETE
		case e.Before == nil:
			o.Operation = apiv1.Operation_OPERATION_CREATE
		}
		if e.After != nil {
			o.Diff = objectdiff.Of(e.Before, e.After, mask)
		}
		if e.Refusal != nil {
			o.Refusal = kube.Printable(mask(e.Refusal.Error()))
		}
		p.out.Objects = append(p.out.Objects, o)
	}
	for _, h := range preview.Hooks {
		p.out.Hooks = append(p.out.Hooks, &apiv1.Hook{Phase: string(h.Phase), Object: h.Object.String()})
	}
}

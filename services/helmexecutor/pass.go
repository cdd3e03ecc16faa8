package helmexecutor

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// fallbackLook is when a service config that waits for an event is looked at anyway.
const fallbackLook = time.Minute

// errOvertaken ends a pass whose input has changed. The change is an event of its own.
var errOvertaken = errors.New("the service config has changed")

// pass is one look at one service config.
type pass struct {
	*executor
	// ssc is the input, as it was when the pass began.
	ssc *api.ShturvalServiceConfig
	// latest is the object as it was last read or written.
	latest *api.ShturvalServiceConfig
	began  time.Time
	// pending are changes to the status that the next write takes along.
	pending []func(*api.ServiceConfigStatus)
}

// look reads a service config, runs a step on it, and reports the step's setback if it has one.
func (e *executor) look(ctx context.Context, name, span string, step func(*pass, context.Context) error) error {
	began := time.Now()
	ssc, err := serviceconfig.Get(ctx, e.Kube, name)
	if ssc == nil {
		return err
	}
	p := &pass{executor: e, ssc: ssc, latest: ssc, began: began}
	ctx, traced := telemetry.Continue(redact.With(ctx), span, serviceconfig.OpenTrace(ssc))

	err = step(p, ctx)
	var s *setback
	if !errors.As(err, &s) || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		traced.End()
		if errors.Is(err, errOvertaken) {
			return bus.RetryAfter(time.Second)
		}
		return redact.Error(ctx, err)
	}
	cause := redact.Error(ctx, s.cause)
	if s.wait > 0 {
		traced.End()
	} else {
		telemetry.End(traced, cause)
	}
	if err := p.report(ctx, s, cause.Error()); err != nil && !errors.Is(err, errOvertaken) {
		return err
	}
	if s.wait > 0 {
		return bus.RetryAfter(s.wait)
	}
	if s.leastRetry > 0 {
		return errors.Join(cause, bus.RetryAfter(s.leastRetry))
	}
	return notBefore(cause)
}

// set sets a condition for the generation that the pass works on.
func (p *pass) set(s *api.ServiceConfigStatus, kind string, status metav1.ConditionStatus, reason, message string) {
	kube.SetCondition(&s.Conditions, p.ssc.Generation, kind, status, reason, message)
}

func unset(s *api.ServiceConfigStatus, kinds ...string) {
	for _, kind := range kinds {
		meta.RemoveStatusCondition(&s.Conditions, kind)
	}
}

// note queues a change to the status for the next write.
func (p *pass) note(change func(*api.ServiceConfigStatus)) { p.pending = append(p.pending, change) }

// write changes the executor's fields of the status. What happened to the
// release must be told even during a shutdown, and even if the input has changed.
func (p *pass) write(ctx context.Context, change func(*api.ServiceConfigStatus)) error {
	p.note(change)
	return p.flush(ctx, func() bool { return true })
}

// flush writes the pending changes, or returns errOvertaken if the object that it would write to is not wanted.
func (p *pass) flush(ctx context.Context, wanted func() bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return p.onLatest(ctx, func() error {
		if !wanted() {
			return errOvertaken
		}
		after := p.latest.DeepCopy()
		for _, change := range p.pending {
			change(&after.Status)
		}
		serviceconfig.ClearReady(after)
		if err := p.Kube.WriteStatus(ctx, p.latest, after); err != nil {
			return err
		}
		p.latest, p.pending = after, nil
		return nil
	})
}

// onLatest runs a conditional write, and reads the object again before each new attempt.
func (p *pass) onLatest(ctx context.Context, write func() error) error {
	attempted := false
	err := kube.RetryOnConflict(func() error {
		if attempted {
			if err := p.reread(ctx); err != nil {
				return err
			}
		}
		attempted = true
		return write()
	})
	if apierrors.IsNotFound(err) {
		return errOvertaken
	}
	return err
}

func (p *pass) reread(ctx context.Context) error {
	now, err := serviceconfig.Get(ctx, p.Kube, p.ssc.Name)
	if err != nil {
		return err
	}
	if now == nil || now.UID != p.ssc.UID {
		return errOvertaken
	}
	p.latest = now
	return nil
}

// writeIfWanted is write, but returns errOvertaken unless the input is what it
// was, merged or not. It is the last step before a write to the release.
func (p *pass) writeIfWanted(ctx context.Context, change func(*api.ServiceConfigStatus)) error {
	if p.ssc.DeletionTimestamp == nil {
		patches, err := serviceconfig.Patches(ctx, p.Kube, p.ssc.Name)
		if err != nil {
			return err
		}
		if serviceconfig.PatchesDigest(patches) != p.ssc.Status.AppliedPatchesDigest {
			return errOvertaken
		}
	}
	same := func() bool {
		return p.latest.Generation == p.ssc.Generation && p.latest.Status.AppliedRevision == p.ssc.Status.AppliedRevision
	}
	before, noted := p.latest.ResourceVersion, len(p.pending)
	p.note(change)
	if err := p.flush(ctx, same); err != nil {
		p.pending = p.pending[:noted] // it does not begin after all
		return err
	}
	// A write is conditional, and so proves the object current. Without one, that takes a read.
	if p.latest.ResourceVersion != before {
		return nil
	}
	if err := p.reread(ctx); err != nil || same() {
		return err
	}
	return errOvertaken
}

// finalize adds or removes the finalizer.
func (p *pass) finalize(ctx context.Context, present bool) error {
	return p.onLatest(ctx, func() error {
		if present && p.latest.DeletionTimestamp != nil {
			return errOvertaken
		}
		after := p.latest.DeepCopy()
		err := p.setFinalizer(ctx, after, present)
		if err == nil {
			p.latest = after
		}
		return err
	})
}

func (p *pass) options() (serviceconfig.Options, apply.Ignore, error) {
	options, err := serviceconfig.ParseOptions(&p.ssc.Spec, serviceconfig.Options{Timeout: p.Settings.HelmTimeout, MaxHistory: p.Settings.MaxHistory})
	if err != nil {
		return options, nil, err
	}
	ignore, err := apply.CompileIgnore(p.ssc.Spec.DriftIgnore)
	return options, ignore, err
}

// open reads a release's history.
func (p *pass) open(ctx context.Context, ref api.ReleaseReference, options serviceconfig.Options, ignore apply.Ignore) (*release.Release, error) {
	r := &release.Release{
		Store:   storage.Store{Target: p.Kube.AsTarget(), Release: ref, PendingTimeout: p.Settings.PendingTimeout},
		Applier: &apply.Applier{Target: p.Kube.AsTarget(), Release: ref, TakeOwnership: options.TakeOwnership, Ignore: ignore},
		Options: options, NoteValues: p.noteStoredSecrets,
	}
	var err error
	// Each of our operations shows in the status before it makes a record.
	if s := &p.ssc.Status; s.Release == nil || p.holds(r) && meta.IsStatusConditionTrue(s.Conditions, api.ConditionInstall) {
		r.History, err = r.Store.HistoryEndingIn(ctx, s.HelmRevision)
	} else {
		r.History, err = r.Store.History(ctx)
	}
	return r, err
}

func place(ref api.ReleaseReference) string { return ref.Namespace + "/" + ref.Name }

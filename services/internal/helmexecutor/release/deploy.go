package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helmrecord"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/helmexecutor/apply"
)

// Verb is an operation that makes a revision.
type Verb string

// The verbs, as Helm's hooks and statuses spell them.
const (
	Install  Verb = "install"
	Upgrade  Verb = "upgrade"
	Rollback Verb = "rollback"
)

// Revision is what a new revision is to hold.
type Revision struct {
	Verb    Verb
	Content *helm.Release
	CRDs    []apply.Object
	Notes   helmrecord.Notes
	// APIs are those that it was rendered with, if the chart asks.
	APIs []string
	// Description is what `helm history` shows once it is deployed.
	Description string
}

// Next is the number of the next revision.
func (r *Release) Next() int {
	if last := r.History.Last(); last != nil {
		return last.Revision + 1
	}
	return 1
}

// Deployment is a revision that has been checked, and can be run once.
type Deployment struct {
	Record *helmrecord.Record
	// Objects are those of the manifest.
	Objects []kube.Ref
	// Pruned are the objects that Run deleted.
	Pruned []kube.Ref

	release    *Release
	revision   Revision
	body       helmrecord.Body
	plan       *apply.Plan
	pre, post  []hook
	checkAgain bool
	// touched is true once this attempt, or one before it, may have written an object.
	touched bool
}

// Prepare finds out all that can be known without a write.
func (r *Release) Prepare(ctx context.Context, rev Revision) (*Deployment, error) {
	d := &Deployment{release: r, revision: rev, Record: &helmrecord.Record{Revision: r.Next(), Notes: rev.Notes}}
	d.Record.Notes.ChartName, d.Record.Notes.Version = rev.Content.ChartName(), rev.Content.ChartVersion()
	d.Record.Notes.Install = rev.Verb == Install
	past, loaded, err := r.past(ctx)
	if err != nil {
		return nil, err
	}

	if last := r.History.Last(); last != r.History.Deployed() {
		d.touched = !last.Notes.Untouched
	}
	rev.Content.Begin(d.Record.Revision, loaded[d.Record.Revision-1].Release)
	d.body.APIs = rev.APIs
	for _, ref := range (apply.Past{Attempted: past.Attempted, Leftovers: past.Leftovers}).Refs() {
		d.body.Leftovers = append(d.body.Leftovers, ref.Entry())
	}
	if d.body.Payload, err = mark(d.Record, rev.Content, helmrecord.Pending+string(rev.Verb), "The "+string(rev.Verb)+" is under way"); err != nil {
		return nil, err
	}
	if err := d.body.CheckSize(); err != nil {
		return nil, err
	}

	manifest, err := r.Applier.Objects(rev.Content.Manifest(), kube.KindsOf(rev.CRDs))
	if err != nil {
		return nil, err
	}
	d.Objects = apply.Refs(manifest)
	brought := kube.KindsOf(slices.Concat(rev.CRDs, manifest))
	if d.pre, err = r.hooks(rev.Content, helm.Phase("pre-"+rev.Verb), brought); err != nil {
		return nil, err
	}
	if d.post, err = r.hooks(rev.Content, helm.Phase("post-"+rev.Verb), brought); err != nil {
		return nil, err
	}

	return d, telemetry.Step(ctx, "check", func(ctx context.Context) error {
		deployed := r.History.Deployed()
		crds := apply.CRDs{
			Objects: rev.CRDs, Update: r.Options.CRDs == api.CRDsUpdate,
			NewChart: deployed == nil || deployed.Notes.Input.Chart != rev.Notes.Input.Chart,
		}
		d.plan, err = r.Applier.Plan(ctx, manifest, crds, past, objectsOf(d.pre), !r.Options.SkipPreflight)
		if err == nil && len(r.History) == 0 && d.plan.FindsObjects() {
			err = r.confirmNew(ctx)
		}
		if err == nil && !r.Options.SkipPreflight {
			d.checkAgain, err = d.plan.Check(ctx, objectsOf(slices.Concat(d.pre, d.post)), len(d.pre) > 0)
		}
		return err
	})
}

// confirmNew reads live what the server's cache may have answered: that the release has no records.
func (r *Release) confirmNew(ctx context.Context) error {
	history, err := r.Store.History(ctx)
	if err == nil && len(history) > 0 {
		return errors.New("the release has records that the API server did not show a moment ago; it will be read again")
	}
	return err
}

// Run makes the revision. Once it has begun, neither a shutdown nor the loss of
// the bus stops it. It leaves the record deployed or failed, unless the API
// server is away or the release was recovered from under it.
func (d *Deployment) Run(ctx context.Context) error {
	r := d.release
	ctx, lease, err := r.Store.Begin(ctx, d.Record, d.body)
	if err != nil {
		return err
	}
	defer lease.Close()

	status, description := helmrecord.Deployed, cmp.Or(r.Options.Description, d.revision.Description)
	failure := redact.Error(ctx, d.write(ctx))
	if failure == nil {
		d.Record.Notes.DeployedAt = time.Now().UTC()
	} else {
		status, description = helmrecord.Failed, kube.Printable(fmt.Sprintf("The %s failed: %v", d.revision.Verb, failure))
		d.Record.Notes.Untouched = !d.touched
		var unhealthy *apply.UnhealthyError
		if d.revision.Verb != Rollback && (apply.Refused(failure) || errors.As(failure, &unhealthy)) {
			d.Record.Notes.Failure = kube.Printable(failure.Error())
		}
	}
	payload, err := mark(d.Record, d.revision.Content, status, description)
	if err == nil {
		err = lease.Finish(ctx, payload)
	}
	if err != nil {
		return cmp.Or(failure, err)
	}
	r.History = append(r.History, d.Record)
	return failure
}

func (d *Deployment) write(ctx context.Context) error {
	r := d.release
	if err := d.plan.ApplyCRDs(ctx); err != nil {
		return err
	}
	if len(d.pre) > 0 {
		if err := r.runHooks(ctx, d.pre); err != nil {
			return err
		}
		if err := d.plan.Reread(ctx); err != nil {
			return err
		}
	}
	if d.checkAgain {
		if _, err := d.plan.Check(ctx, objectsOf(d.post), false); err != nil {
			return err
		}
	}
	d.touched = true
	err := telemetry.Step(ctx, "apply", func(ctx context.Context) (err error) {
		if err = d.plan.Apply(ctx); err == nil {
			d.Pruned, err = d.plan.Prune(ctx)
		}
		return err
	})
	if err != nil || len(d.post) == 0 {
		return err
	}

	// Only a hook needs the objects to be healthy first. Otherwise that is the prober's to see.
	bus.Park(ctx)
	waiting, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()
	if err := telemetry.Step(waiting, "wait", d.plan.AwaitHealthy); err != nil {
		return fmt.Errorf("before the %s hooks, %w", d.post[0].phase, err)
	}
	return r.runHooks(ctx, d.post)
}

// Tidy prunes the history, and marks the revisions before the deployed one as
// superseded. It writes nothing when that is so already.
func (r *Release) Tidy(ctx context.Context) error {
	surplus := r.History.Surplus(r.Options.MaxHistory)
	if err := r.Store.Delete(ctx, surplus); err != nil {
		return err
	}
	r.History = slices.DeleteFunc(r.History, func(record *helmrecord.Record) bool { return slices.Contains(surplus, record) })
	for _, record := range r.History {
		if record.Status != helmrecord.Deployed || record == r.History.Deployed() {
			continue
		}
		stored, err := r.Load(ctx, record)
		if err == nil {
			err = r.restate(ctx, record, stored.Release, helmrecord.Superseded, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

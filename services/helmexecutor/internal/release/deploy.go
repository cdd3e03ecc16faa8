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
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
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
	Verb     Verb
	Content  *helm.Release
	CRDs     []apply.Object
	Metadata storage.Metadata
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

// Operation is a revision that has been checked, and can be run once.
type Operation struct {
	Record *storage.Record
	// Objects are those of the manifest.
	Objects []kube.Ref
	// Pruned are the objects that Run deleted.
	Pruned []kube.Ref

	release    *Release
	revision   Revision
	body       storage.Body
	plan       *apply.Plan
	pre, post  []hook
	checkAgain bool
	// touched is true once this attempt, or one before it, may have written an object.
	touched bool
}

// Prepare finds out all that can be known without a write.
func (r *Release) Prepare(ctx context.Context, rev Revision) (*Operation, error) {
	op := &Operation{release: r, revision: rev, Record: &storage.Record{Revision: r.Next(), Metadata: rev.Metadata}}
	op.Record.Metadata.ChartName, op.Record.Metadata.Version = rev.Content.ChartName(), rev.Content.ChartVersion()
	op.Record.Metadata.Install = rev.Verb == Install
	past, loaded, err := r.past(ctx)
	if err != nil {
		return nil, err
	}

	if last := r.History.Last(); last != r.History.Deployed() {
		op.touched = !last.Metadata.Untouched
	}
	rev.Content.Begin(op.Record.Revision, loaded[op.Record.Revision-1].Release)
	op.body.APIs = rev.APIs
	for _, ref := range (apply.Past{Attempted: past.Attempted, Leftovers: past.Leftovers}).Refs() {
		op.body.Leftovers = append(op.body.Leftovers, ref.Entry())
	}
	if op.body.Payload, err = mark(op.Record, rev.Content, storage.Pending+string(rev.Verb), "The "+string(rev.Verb)+" is under way"); err != nil {
		return nil, err
	}
	if err := op.body.CheckSize(); err != nil {
		return nil, err
	}

	manifest, err := r.Applier.Objects(ctx, rev.Content.Manifest(), kube.KindsOf(rev.CRDs))
	if err != nil {
		return nil, err
	}
	op.Objects = apply.Refs(manifest)
	brought := kube.KindsOf(slices.Concat(rev.CRDs, manifest))
	if op.pre, err = r.hooks(ctx, rev.Content, helm.Phase("pre-"+rev.Verb), brought); err != nil {
		return nil, err
	}
	if op.post, err = r.hooks(ctx, rev.Content, helm.Phase("post-"+rev.Verb), brought); err != nil {
		return nil, err
	}

	return op, telemetry.Step(ctx, "check", func(ctx context.Context) error {
		deployed := r.History.Deployed()
		crds := apply.CRDs{
			Objects: rev.CRDs, Update: r.Options.CRDs == api.CRDsUpdate,
			NewChart: deployed == nil || deployed.Metadata.Input.Chart != rev.Metadata.Input.Chart,
		}
		op.plan, err = r.Applier.Plan(ctx, manifest, crds, past, objectsOf(op.pre), !r.Options.SkipPreflight)
		if err == nil && len(r.History) == 0 && op.plan.FindsObjects() {
			err = r.confirmNew(ctx)
		}
		if err == nil && !r.Options.SkipPreflight {
			op.checkAgain, err = op.plan.Check(ctx, objectsOf(slices.Concat(op.pre, op.post)), len(op.pre) > 0)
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
func (op *Operation) Run(ctx context.Context) error {
	r := op.release
	ctx, lease, err := r.Store.Begin(ctx, op.Record, op.body)
	if err != nil {
		return err
	}
	defer lease.Close()

	status, description := storage.Deployed, cmp.Or(r.Options.Description, op.revision.Description)
	failure := redact.Error(ctx, op.write(ctx))
	if failure == nil {
		op.Record.Metadata.DeployedAt = time.Now().UTC()
	} else {
		status, description = storage.Failed, kube.Printable(fmt.Sprintf("The %s failed: %v", op.revision.Verb, failure))
		op.Record.Metadata.Untouched = !op.touched
		var unhealthy *apply.UnhealthyError
		if op.revision.Verb != Rollback && (apply.Refused(failure) || errors.As(failure, &unhealthy)) {
			op.Record.Metadata.Failure = kube.Printable(failure.Error())
		}
	}
	payload, err := mark(op.Record, op.revision.Content, status, description)
	if err == nil {
		err = lease.Finish(ctx, payload)
	}
	if err != nil {
		return cmp.Or(failure, err)
	}
	r.History = append(r.History, op.Record)
	return failure
}

func (op *Operation) write(ctx context.Context) error {
	r := op.release
	if err := op.plan.ApplyCRDs(ctx); err != nil {
		return err
	}
	if len(op.pre) > 0 {
		if err := r.runHooks(ctx, op.pre); err != nil {
			return err
		}
		if err := op.plan.Reread(ctx); err != nil {
			return err
		}
	}
	if op.checkAgain {
		if _, err := op.plan.Check(ctx, objectsOf(op.post), false); err != nil {
			return err
		}
	}
	op.touched = true
	err := telemetry.Step(ctx, "apply", func(ctx context.Context) (err error) {
		if err = op.plan.Apply(ctx); err == nil {
			op.Pruned, err = op.plan.Prune(ctx)
		}
		return err
	})
	if err != nil || len(op.post) == 0 {
		return err
	}

	// Only a hook needs the objects to be healthy first. Otherwise that is the prober's to see.
	bus.ReleaseSlot(ctx)
	waiting, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()
	if err := telemetry.Step(waiting, "wait", op.plan.AwaitHealthy); err != nil {
		return fmt.Errorf("before the %s hooks, %w", op.post[0].phase, err)
	}
	return r.runHooks(ctx, op.post)
}

// PruneHistory prunes the history, and marks the revisions before the deployed one as
// superseded. It writes nothing when that is so already.
func (r *Release) PruneHistory(ctx context.Context) error {
	surplus := r.History.Surplus(r.Options.MaxHistory, 0)
	if err := r.Store.Delete(ctx, surplus); err != nil {
		return err
	}
	r.History = slices.DeleteFunc(r.History, func(record *storage.Record) bool { return slices.Contains(surplus, record) })
	for _, record := range r.History {
		if record.Status != storage.Deployed || record == r.History.Deployed() {
			continue
		}
		stored, err := r.Load(ctx, record)
		if err == nil {
			err = r.restate(ctx, record, stored.Release, storage.Superseded, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

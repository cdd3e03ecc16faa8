package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/changelog"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// logWith returns the release's changelog with the change that is about to make a revision.
func logWith(ctx context.Context, c *change, revision int) (changelog.Log, error) {
	log, entry, err := describe(ctx, c)
	entry.Revision, entry.Outcome = revision, api.OutcomePending
	log.Changes = changelog.Add(log.Changes, entry)
	return log, err
}

// queueFailure adds a change that failed before it made a record to the status. Any other result it leaves alone.
func queueFailure(ctx context.Context, c *change, result error) {
	problem, ok := errors.AsType[*status.ConditionError](result)
	if !ok || c.recorded || c.desired == nil && c.next == nil || problem.Wait > 0 || ctx.Err() != nil || !slices.Contains(failures, problem.Reason) {
		return
	}
	message, known := kube.Printable(redact.Text(ctx, problem.Error())), c.observed.SSC.Status.UnrecordedChanges
	if n := len(known) - 1; n >= 0 && known[n].ID == changeID(c) && known[n].Message == message {
		return
	}
	// The failure is the news. If it cannot be described now, its retry is.
	if _, entry, err := describe(ctx, c); err == nil {
		entry.Outcome, entry.Message = api.OutcomeFailed, message
		c.status.Queue(func(s *api.ServiceConfigStatus) { s.UnrecordedChanges = changelog.Add(s.UnrecordedChanges, entry) })
	}
}

// changeID is shown in the status, so a Secret counts by its resource version.
func changeID(c *change) string {
	ssc := c.observed.SSC
	parts := []string{string(ssc.UID), fmt.Sprint(ssc.Status.AppliedRevision)}
	if c.next != nil && c.next.Target > 0 {
		parts = append(parts, fmt.Sprint(c.next.Target), c.next.Metadata.Hold.Rollback)
	} else if c.desired != nil {
		parts = append(parts, state.VersionsOf(c.desired.Sources), c.desired.Resolved.Source)
	}
	return digest.Of(parts...)[:12]
}

// describe returns the log so far, with the inputs that a record of the change would have, and the change's own entry.
func describe(ctx context.Context, c *change) (changelog.Log, api.Change, error) {
	o, rel := c.observed, c.observed.Release
	entry := api.Change{Time: metav1.NewTime(kube.Now()).Rfc3339Copy(), ID: changeID(c), Action: api.ChangeUpgrade, Version: serviceconfig.Version(o.SSC)}
	log, err := changelog.Read(rel.History, &o.SSC.Status, func(record *storage.Record) (storage.Body, error) { return rel.LoadBody(ctx, record) })
	if err != nil {
		return log, entry, err
	}
	var before map[string]any
	if last := rel.History.Live().Last(); last != nil {
		stored, err := rel.Load(ctx, last)
		if err != nil {
			return log, entry, err
		}
		before = stored.Values()
	}

	if next := c.next; next != nil && next.Target > 0 {
		entry.Action, entry.Version, entry.Message = api.ChangeRollback, "", kube.Printable(fmt.Sprintf("to revision %d, because %s", next.Target, next.Why))
		if next.Content != nil {
			entry.Version = next.Content.ChartVersion()
			entry.Paths, entry.MorePaths = changelog.Paths(before, next.Content.Values())
		}
		if next.Metadata.Hold.Rollback != "" {
			entry.Causes = []api.ChangeCause{{Object: "SSC " + o.SSC.Name, By: kube.Printable(serviceconfig.RequestedBy(o.SSC, api.AnnotationRollback))}}
		}
		return log, entry, nil
	}
	if o.NeedsInstall() {
		entry.Action = api.ChangeInstall
	}
	entry.Version, entry.Commit = cmp.Or(c.desired.Resolved.Version, entry.Version), serviceconfig.PendingCommit(o.SSC)
	entry.Paths, entry.MorePaths = changelog.Paths(before, c.desired.Values)
	inputs, err := inputsOf(ctx, c)
	if entry.Causes, log.Inputs = log.Causes(inputs); len(entry.Causes) == 0 {
		entry.Causes = otherCause(c)
	}
	return log, entry, err
}

func inputsOf(ctx context.Context, c *change) ([]changelog.Input, error) {
	ssc := c.observed.SSC
	edited := func(kind string, obj metav1.Object) changelog.Input {
		return changelog.Input{Object: kind + " " + obj.GetName(), Version: fmt.Sprint(obj.GetUID(), obj.GetGeneration()), By: serviceconfig.EditedBy(obj)}
	}
	inputs := []changelog.Input{edited("SSC", ssc)}
	patches, err := c.status.Patches(ctx)
	for i := range patches {
		inputs = append(inputs, edited("SSP", &patches[i]))
	}
	for _, source := range c.desired.Sources {
		// Only the keys that are read count. The digest stays in the record, beside the values themselves.
		var content [][]byte
		for _, entry := range ssc.Spec.ValuesFrom {
			if serviceconfig.SourceRef(ssc, entry) == source.Ref {
				content = append(content, source.Data[state.KeyOf(entry)])
			}
		}
		if source.Version != "" {
			inputs = append(inputs, changelog.Input{Object: source.Ref.String(), Version: digest.Of(content...), By: source.Writer})
		}
	}
	return inputs, err
}

// otherCause is for a change that no edit of the input has caused.
func otherCause(c *change) []api.ChangeCause {
	o := c.observed
	switch last := o.Release.History.Last(); {
	case last == nil:
		return nil
	case last.Foreign:
		return []api.ChangeCause{{Object: fmt.Sprint("Helm revision ", last.Revision)}}
	case last.Metadata.Hold != storage.Hold{} && last.Metadata.Hold.Input.Same(c.desired.Input):
		return []api.ChangeCause{{Object: "SSC " + o.SSC.Name, By: kube.Printable(serviceconfig.RequestedBy(o.SSC, api.AnnotationRollback))}}
	case last.Metadata.Input.Chart != c.desired.Input.Chart:
		return []api.ChangeCause{{Object: "repository " + o.SSC.Spec.RepoName}}
	case c.desired.APIsChanged:
		return []api.ChangeCause{{Object: "the cluster's APIs"}}
	}
	return nil
}

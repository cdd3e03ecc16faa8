package reconcile

import (
	"context"
	"fmt"
	"reflect"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// recordInSync records that the deployed revision is what is desired. It touches no object of the release.
func recordInSync(ctx context.Context, c *change, events *host.Events) error {
	o, d, rel := c.observed, c.desired, c.observed.Release
	// What a person held the release against is asked for no more.
	if err := c.status.EndRequests(ctx, api.AnnotationRollback, api.AnnotationAbort); err != nil {
		return err
	}
	if err := ensureNamespace(ctx, rel.Store.Target, c.status, events); err != nil {
		return err
	}
	deployed := rel.History.Deployed()
	m := deployed.Metadata
	if m.OwnerUID != o.SSC.UID {
		m.Adopted, m.Fallback = true, 0 // it is not on trial again
	}
	m.Owner, m.OwnerUID, m.Input, m.APIs, m.Hold = o.SSC.Name, o.SSC.UID, d.Input, d.APIsDigest, storage.Hold{}
	// A status may be lost. Any other revision's health goes onto the record that follows it, at no request.
	m.Healthy = m.Healthy || m.Fallback > 0 && o.SSC.Status.HealthyHelmRevision == deployed.Revision
	state.NoteInputs(&m, o.SSC, d)
	if m.Rejected.Chart != "" {
		// The input has moved on, so what was rejected may be tried again.
		m.Rejected, m.Failure, m.Fallback = storage.Input{}, "", 0
	}
	if deployed.Relabel(rel.Options.Labels) || !reflect.DeepEqual(m, deployed.Metadata) {
		var baseline storage.Body
		if d.Adopted {
			baseline.APIs = d.APIs
		}
		deployed.Metadata = m
		if err := rel.Store.Save(ctx, deployed, baseline); err != nil {
			return err
		}
	}
	if d.Adopted || !o.Holds() || o.SSC.Status.HelmRevision != deployed.Revision {
		if err := queueFromRecord(ctx, c.status, o); err != nil {
			return err
		}
	}
	if !o.Holds() {
		events.Normal(ctx, o.SSC, "Adopted", fmt.Sprintf("Took over revision %d of the release %s as it is", deployed.Revision, o.Name()))
	}
	if err := markInstalled(ctx, c); err != nil {
		return err
	}
	if m.DeployedAt.IsZero() {
		return nil // taking a release over prunes nothing
	}
	return rel.PruneHistory(ctx, o.SSC.Status.HealthyHelmRevision)
}

package actions

import (
	"context"
	"fmt"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Test asks for a run of the deployed revision's tests.
func Test(now time.Time) Annotations {
	return Annotations{api.AnnotationTest: new(now.UTC().Format(time.RFC3339Nano))}
}

// CheckTestable refuses a run that the executor would not begin, or that would replace one under way.
func (s Subject) CheckTestable(ctx context.Context) error {
	// For a user who may not read the records, the status has to do.
	newest := s.SSC.Status.AttemptedHelmRevision
	if release, err := s.Open(ctx); err == nil && release.History.Last() != release.History.Deployed() {
		newest = release.History.Last().Revision
	}
	switch name, status := s.SSC.Name, &s.SSC.Status; {
	case s.SSC.DeletionTimestamp != nil:
		return fmt.Errorf("%s is being deleted", name)
	case s.Mode != api.ModeAuto:
		return fmt.Errorf("the mode of %s is %s; set it to auto, or use `helm test`", name, s.Mode)
	case serviceconfig.RequestsOf(s.SSC).Suspended:
		return fmt.Errorf("%s is suspended; run `wheelhouse resume %[1]s` first, or use `helm test`", name)
	case status.HelmRevision == 0:
		return fmt.Errorf("%s has no deployed revision; see `wheelhouse why %[1]s`", name)
	case newest > status.HelmRevision:
		return fmt.Errorf("revision %d of %s is under way or has failed, so the deployed one cannot be tested; see `wheelhouse why %[2]s`", newest, name)
	case serviceconfig.Testing(s.SSC):
		return fmt.Errorf("the tests of %s are running; `wheelhouse test %[1]s --logs` shows those that have ended, and `wheelhouse abort %[1]s` ends them", name)
	}
	return nil
}

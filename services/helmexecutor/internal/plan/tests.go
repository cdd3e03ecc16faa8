package plan

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// showTests adds the test hooks that a revision would run once it is healthy.
func (p planner) showTests(ctx context.Context, content *helm.Release) {
	if p.observed.SSC.Spec.Tests != api.TestsRun {
		return
	}
	tests, err := p.observed.Release.TestsOf(ctx, content)
	switch {
	case err != nil:
		p.note("Its tests cannot be read, and would fail")
	case len(tests) == 0:
		p.note("spec.tests is run, and the chart has no tests")
	}
	for _, test := range tests {
		p.out.Hooks = append(p.out.Hooks, &apiv1.Hook{Phase: "test", Object: test.String()})
	}
}

// showDueTests is showTests for a release that gets no revision, and whose deployed one is untested.
func (p planner) showDueTests(ctx context.Context) error {
	o := p.observed
	deployed := o.Release.History.Deployed()
	if o.SSC.Spec.Tests != api.TestsRun || state.TestVerdict(o.SSC, deployed) != "" {
		return nil
	}
	stored, err := o.Release.Load(ctx, deployed)
	if err == nil {
		p.note("The revision that runs has yet to be tested")
		p.showTests(ctx, stored.Release)
	}
	return err
}

package importer

import (
	"cmp"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

type fluxTest struct {
	Enable, IgnoreFailures bool
	Filters                []any
}

// testPolicy carries the tests over, unless that would run one that Flux leaves out, or make a failure count that Flux ignores.
func (hr *helmRelease) testPolicy() (_ api.TestPolicy, notes []string) {
	const instead = ", so spec.tests is left out; set it to run if that is wanted, or use `wheelhouse test`"
	test := hr.Spec.Test
	switch ignores := *cmp.Or(hr.Spec.Upgrade.Remediation.IgnoreTestFailures, &test.IgnoreFailures); {
	case !test.Enable:
		return "", nil
	case len(test.Filters) > 0:
		return "", []string{"spec.test.filters: wheelhouse runs all of a chart's tests" + instead}
	case ignores:
		return "", []string{"Flux ignores the failures of its tests, and here they would hold the release back" + instead}
	}
	return api.TestsRun, nil
}

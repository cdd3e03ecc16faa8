package v1beta2

// AnnotationTest runs the tests of the deployed revision now. Each new value is
// a new request. wheelhouse removes it when the run begins.
const AnnotationTest = "wheelhouse.dev/test"

// ConditionTested is there under spec.tests: run, and is about the deployed revision.
const ConditionTested = "Tested"

// Reasons of the condition Tested.
const (
	// It is true.
	ReasonTestsPassed = "TestsPassed"
	ReasonNoTests     = "NoTests"
	// It is unknown: the tests run, or wait until the revision is healthy.
	ReasonTesting = "Testing"
	// It is false.
	ReasonTestsFailed  = "TestsFailed"
	ReasonTestsAborted = "TestsAborted"
)

// TestPolicy says whether a chart's test hooks run by themselves.
// +kubebuilder:validation:Enum=skip;run
type TestPolicy string

// The values of the policy. The first is the default.
const (
	TestsSkip TestPolicy = "skip"
	TestsRun  TestPolicy = "run"
)

// TestOutcome is how far a run of the tests has come.
type TestOutcome string

// The outcomes.
const (
	TestsRunning TestOutcome = "Running"
	TestsPassed  TestOutcome = "Passed"
	TestsFailed  TestOutcome = "Failed"
	// TestsAborted is a person's verdict: the tests do not begin again by themselves.
	TestsAborted TestOutcome = "Aborted"
	// TestsStopped is no verdict. Under spec.tests: run they begin again.
	TestsStopped TestOutcome = "Stopped"
)

// TestRun is the last run of a revision's tests. Their logs are in its Helm record.
type TestRun struct {
	// The revision.
	HelmRevision int `json:"helmRevision"`
	// Running, Passed, Failed, Aborted or Stopped. It is empty until the first run.
	Outcome TestOutcome `json:"outcome,omitempty"`
	// Which test runs, or has failed.
	Message string `json:"message,omitempty"`
	// The last value of the annotation wheelhouse.dev/test that was taken up.
	Request string `json:"request,omitempty"`
}

package storage

import (
	"compress/gzip"
	"encoding/json"
	"fmt"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// TestRun is the last run of a revision's tests. Any worker can go on from it. Its JSON is stored.
type TestRun struct {
	Outcome api.TestOutcome `json:"outcome,omitempty"`
	// Request is the last value of the annotation that was taken up.
	Request string `json:"request,omitempty"`
	// Early is true when a person began the run while the revision was not healthy. It is then no verdict on the revision.
	Early bool `json:"early,omitempty"`
	// Count is the number of objects that the tests have.
	Count int `json:"count,omitempty"`
	// Started are those that a run under way has created, in order, as inventory entries.
	Started []string `json:"started,omitempty"`
	// Why says what has failed, or has stopped the run.
	Why string `json:"why,omitempty"`
}

// Current is the Job or the Pod that the run waits for, or nil.
func (t TestRun) Current() *kube.Ref {
	if started := kube.ParseInventory(t.Started); len(started) > 0 {
		return &started[len(started)-1]
	}
	return nil
}

// TestMessage describes the revision's last run, or is "" if it has had none.
func (r *Record) TestMessage() string {
	run := r.Metadata.Tests
	tests := fmt.Sprint("The tests of revision ", r.Revision)
	switch run.Outcome {
	case api.TestsRunning:
		if current := run.Current(); current != nil {
			return tests + " are running: waiting for " + current.String()
		}
		return tests + " are starting"
	case api.TestsPassed:
		if run.Count == 0 {
			return "The chart has no tests"
		}
		return tests + " have passed"
	case api.TestsFailed:
		return tests + " have failed: " + run.Why
	case api.TestsAborted:
		return tests + " were aborted"
	case api.TestsStopped:
		return tests + " were stopped, because " + run.Why
	}
	return ""
}

// TestResult is how one Job or Pod of a run has ended. Its JSON is stored.
type TestResult struct {
	Object string `json:"object"`
	// Failure is empty if it has passed.
	Failure string    `json:"failure,omitempty"`
	Logs    []TestLog `json:"logs,omitempty"`
}

// TestLog is the end of what one container has printed.
type TestLog struct {
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	Text      string `json:"text,omitempty"`
	// Missing says why there is no text.
	Missing string `json:"missing,omitempty"`
}

// packResults stores an empty list too, since that replaces the results of an earlier run.
func packResults(results []TestResult) []byte {
	if results == nil {
		return nil
	}
	text, _ := json.Marshal(results) // plain fields always encode
	return pack(string(text), gzip.DefaultCompression)
}

func unpackResults(data []byte) (results []TestResult) {
	_ = json.Unmarshal([]byte(unpack(data)), &results) // most records have none
	return results
}

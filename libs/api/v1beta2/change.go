package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The actions of a Change.
const (
	ChangeInstall  = "Install"
	ChangeUpgrade  = "Upgrade"
	ChangeRollback = "Rollback"
)

// The outcomes of a Change.
const (
	OutcomePending  = "Pending"
	OutcomeDeployed = "Deployed"
	OutcomeHealthy  = "Healthy"
	OutcomeFailed   = "Failed"
	OutcomeStopped  = "Stopped"
)

// Change is one entry of a release's history.
type Change struct {
	// When the first attempt began.
	Time metav1.Time `json:"time"`
	// The Helm revision of the last attempt, if it made one.
	Revision int `json:"revision,omitempty"`
	// Install, Upgrade or Rollback.
	Action string `json:"action"`
	// The chart's version.
	Version string `json:"version,omitempty"`
	// Pending, Deployed, Healthy, Failed or Stopped.
	Outcome string `json:"outcome"`
	// Why it failed, was stopped or was rolled back.
	Message string `json:"message,omitempty"`
	// How many revisions were tried, if more than one.
	Attempts int `json:"attempts,omitempty"`
	// The paths of the first few values that changed.
	Paths []string `json:"paths,omitempty"`
	// How many more values changed.
	MorePaths int `json:"morePaths,omitempty"`
	// The edits that caused it.
	Causes []ChangeCause `json:"causes,omitempty"`
	// The commit that brought those edits, if a Source applied them.
	Commit Commit `json:"commit,omitempty,omitzero"`
	// The same for every attempt at one change.
	ID string `json:"id,omitempty"`
}

// ChangeCause is an edit that caused a change.
type ChangeCause struct {
	// The object, such as "SSP shop-sale" or "Secret shop/db".
	Object string `json:"object"`
	// True when the object was deleted, or no longer applies.
	Gone bool `json:"gone,omitempty"`
	// The user, where admission saw the edit, or else the field manager.
	By string `json:"by,omitempty"`
}

// Commit is a commit that a Source has applied.
type Commit struct {
	// The Source's name.
	Source string `json:"source,omitempty"`
	// The commit's hash, or an OCI artifact's digest.
	ID string `json:"id,omitempty"`
	// Its author, as the commit states it.
	Author string `json:"author,omitempty"`
	// The first line of its message.
	Subject string `json:"subject,omitempty"`
}

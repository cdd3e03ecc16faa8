package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ServiceConfigStatus is the state of a release.
//
// A patch or a referenced Secret changes the input without moving the
// generation, so each service counts how far it got: appliedRevision,
// installedRevision, healthyRevision.
type ServiceConfigStatus struct {
	// True when the current input is installed and healthy, or the mode is manual.
	// +optional
	Ready bool `json:"ready"`
	// The generation that ready describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready sums up the others: Patch, UpdateNamespace, Install, Sync, Healthy, Tested and Uninstall.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The values after all patches, without those of valuesFrom.
	AppliedCustomValues *runtime.RawExtension `json:"appliedCustomValues,omitempty"`
	// The mode after all patches.
	AppliedMode Mode `json:"appliedMode,omitempty"`
	// The version that a patch sets in place of spec.version, if one does.
	PatchedVersion PatchedVersion `json:"patchedVersion,omitempty,omitzero"`
	// The patches that were merged, in order.
	AppliedPatches []string `json:"appliedPatches,omitempty"`
	// The patch without which the mode would be absent. It stays named while it is missing.
	EnabledBy string `json:"enabledBy,omitempty"`
	// A digest of those patches' identities and generations.
	AppliedPatchesDigest string `json:"appliedPatchesDigest,omitempty"`
	// The generation that was merged.
	AppliedGeneration int64 `json:"appliedGeneration,omitempty"`
	// The class that was copied to the label shturval.tech/class.
	AppliedServiceClass string `json:"appliedServiceClass,omitempty"`
	// Counts the changes to this object's spec and to its patches.
	AppliedRevision int64 `json:"appliedRevision,omitempty"`
	// The last commit that changed this object, its patches or its values, if a Source applies them.
	Commit Commit `json:"commit,omitempty,omitzero"`
	// The appliedRevision that this commit made.
	CommitRevision int64 `json:"commitRevision,omitempty"`
	// The W3C trace context of the last change.
	Traceparent string `json:"traceparent,omitempty"`

	// The mode that is in force.
	CurrentMode Mode `json:"currentMode,omitempty"`
	// The chart version that is deployed.
	CurrentVersion string `json:"currentVersion,omitempty"`
	// Who has signed that version, if its repository asks for signatures.
	SignedBy string `json:"signedBy,omitempty"`
	// When versions were first seen, for spec.minVersionAge.
	SeenVersions []SeenVersion `json:"seenVersions,omitempty"`
	// The appliedRevision that was last carried out.
	InstalledRevision int64 `json:"installedRevision,omitempty"`
	// A digest of the resource versions of the valuesFrom objects that were last carried out.
	InstalledValuesFrom string `json:"installedValuesFrom,omitempty"`
	// The patch that set the version that was last carried out, if one did.
	InstalledVersionPatch string `json:"installedVersionPatch,omitempty"`
	// The Helm release that this object holds.
	Release *ReleaseReference `json:"release,omitempty"`
	// The Helm revision that is deployed.
	HelmRevision int `json:"helmRevision,omitempty"`
	// The Helm that rendered that revision: 3 or 4.
	HelmVersion HelmVersion `json:"helmVersion,omitempty"`
	// A later revision that has not been deployed, and may have written objects.
	AttemptedHelmRevision int `json:"attemptedHelmRevision,omitempty"`
	// The release's objects, each as "apiVersion kind [namespace/]name".
	Inventory []string `json:"inventory,omitempty"`
	// True when the chart asks which APIs are served, so that a new API can change it.
	FollowsAPIs bool `json:"followsAPIs,omitempty"`
	// Fields that something else keeps rewriting, and that drift repair leaves alone for now.
	Contested []ContestedField `json:"contested,omitempty"`
	// What the API server has warned of, such as unknown fields, deprecated APIs and Pod Security.
	Warnings []ServerWarning `json:"warnings,omitempty"`
	// The id of the plan that waits for approval.
	PendingPlan string `json:"pendingPlan,omitempty"`
	// The change windows that select this object.
	ChangeWindows []string `json:"changeWindows,omitempty"`
	// Set while an upgrade or a removal waits for a change window. Approving pendingPlan ends the wait.
	WindowWait *WindowWait `json:"windowWait,omitempty"`
	// The last run of the deployed revision's tests.
	Tests *TestRun `json:"tests,omitempty"`
	// Identifies the input and the annotations for which Install or Uninstall was last made false.
	BlockedInput string `json:"blockedInput,omitempty"`
	// Identifies a rollback that has been asked for and has not succeeded, and the input at that time.
	PendingRollback string `json:"pendingRollback,omitempty"`
	// Objects that the waiting upgrade can only create anew, as in the inventory.
	// Drift repair does not bring them back once they are deleted.
	AwaitingReplacement []string `json:"awaitingReplacement,omitempty"`
	// Changes that failed before they made a Helm record. The next record takes them over.
	UnrecordedChanges []Change `json:"unrecordedChanges,omitempty"`
	// On shturval-services alone: until when no other release is written.
	SelfUpdateUntil *metav1.MicroTime `json:"selfUpdateUntil,omitempty"`

	// The installedRevision that was last found healthy.
	HealthyRevision int64 `json:"healthyRevision,omitempty"`
	// The Helm revision that the condition Healthy describes.
	JudgedHelmRevision int `json:"judgedHelmRevision,omitempty"`
	// The Helm revision that was last found healthy. A rollback returns to it.
	HealthyHelmRevision int `json:"healthyHelmRevision,omitempty"`
	// The Jobs of the judged revision that failed, or that run and have no time
	// to live. If one of them goes, it is not taken to have completed.
	UnfinishedJobs []string `json:"unfinishedJobs,omitempty"`
}

// ReleaseReference names a Helm release.
type ReleaseReference struct {
	// The release's name.
	Name string `json:"name"`
	// The release's namespace.
	Namespace string `json:"namespace"`
}

// ServerWarning is a warning of the API server about an object, a hook or a CRD of a release.
type ServerWarning struct {
	// The object, as in the inventory. A last entry without one counts the warnings that are left out.
	Object string `json:"object,omitempty"`
	// The server's text, with the values of Secrets masked.
	Message string `json:"message"`
}

// ContestedField is a field over which wheelhouse has stopped fighting.
type ContestedField struct {
	// The object, as in the inventory.
	Object string `json:"object"`
	// The field, as a JSON pointer.
	Path string `json:"path"`
	// The field manager that last wrote the object.
	Manager string `json:"manager,omitempty"`
	// When repair is tried again.
	Until metav1.Time `json:"until"`
}

// PatchedVersion is the version of the last patch that sets one.
type PatchedVersion struct {
	// As in spec.version.
	Version string `json:"version,omitempty"`
	// The name of that patch.
	Patch string `json:"patch,omitempty"`
}

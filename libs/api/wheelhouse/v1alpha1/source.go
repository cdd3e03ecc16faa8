package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func init() { kinds = append(kinds, &Source{}, &SourceList{}) }

const (
	// KindSource is the kind of a Source.
	KindSource = "Source"
	// LabelSource names, on an object, the Source that applied it.
	LabelSource = "wheelhouse.dev/source"
)

// The conditions of a Source, beside Ready and Suspended.
const (
	// ConditionFetched holds when the remote answered the last look, and its commit could be read.
	ConditionFetched = "Fetched"
	// ConditionApplied holds when the cluster has the objects of the latest commit.
	ConditionApplied = "Applied"
)

// Reasons of a Source's conditions. Ready, Progressing, Suspended, Applied and
// WaitingApproval mean what they do on a service config.
const (
	// Fetched.
	ReasonFetched              = "Fetched"
	ReasonSecretNotFound       = "SecretNotFound"
	ReasonInvalidURL           = "InvalidURL"
	ReasonAuthenticationFailed = "AuthenticationFailed"
	ReasonHostKeyUnknown       = "HostKeyUnknown"
	ReasonRefNotFound          = "RefNotFound"
	ReasonRemoteUnreachable    = "RemoteUnreachable"
	ReasonLimitExceeded        = "LimitExceeded"
	ReasonCommitNotVerified    = "VerificationFailed"

	// Applied.
	ReasonInvalidPath      = "InvalidPath"
	ReasonDecryptionFailed = "DecryptionFailed"
	ReasonInvalidManifests = "InvalidManifests"
	ReasonDryRunFailed     = "DryRunFailed"
	ReasonSourceConflict   = "OwnershipConflict"
	ReasonApplyFailed      = "ApplyFailed"

	// Ready.
	ReasonReleasesNotReady = "ReleasesNotReady"
)

// Source keeps the cluster's service configs, patches and their inputs as a Git
// repository or an OCI artifact has them. Deleting it leaves what it applied.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name is a label's value, so it may have 63 characters at most"
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name=Commit,type=string,JSONPath=`.status.applied.short`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Source struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the manifests are.
	Spec SourceSpec `json:"spec"`
	// The commit that is applied, and what keeps a newer one back.
	Status SourceStatus `json:"status,omitempty,omitzero"`
}

// SourceSpec says where manifests come from.
type SourceSpec struct {
	// The repository: https://, http://, ssh:// or oci://.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// What to follow. The default is the remote's HEAD, or for oci:// the tag latest.
	Ref SourceRef `json:"ref,omitempty,omitzero"`
	// Files, folders or Kustomizations. The default is the root.
	// +kubebuilder:validation:MaxItems=256
	Paths []string `json:"paths,omitempty"`
	// How often to look for a new commit. The default is 1m, the least is 1s.
	Interval v1beta2.Duration `json:"interval,omitempty"`
	// The login: a Secret with username and password, token or bearerToken; with
	// identity and known_hosts; or with .dockerconfigjson. It may have ca.crt, tls.crt and tls.key.
	SecretRef *v1beta2.SecretReference `json:"secretRef,omitempty"`
	// Decrypts SOPS files. Each value of the Secret holds age keys.
	Decryption *FromSecret `json:"decryption,omitempty"`
	// Admits only signed commits. Each value of the Secret holds OpenPGP or SSH public keys.
	Verify *FromSecret `json:"verify,omitempty"`
	// Accepts push webhooks at /hooks/NAME. The Secret's key token is the webhook's secret.
	Webhook *FromSecret `json:"webhook,omitempty"`
	// Reach an OCI registry over HTTP, without TLS.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// SourceRef picks a commit.
//
// +kubebuilder:validation:XValidation:rule="[has(self.branch), has(self.tag), has(self.semver), has(self.commit)].filter(x, x).size() <= 1",message="set only one of branch, tag, semver and commit"
type SourceRef struct {
	// The branch to follow.
	// +kubebuilder:validation:MaxLength=255
	Branch string `json:"branch,omitempty"`
	// The tag to follow.
	// +kubebuilder:validation:MaxLength=255
	Tag string `json:"tag,omitempty"`
	// A range of versions, such as 1.x. The highest tag in it is followed.
	// +kubebuilder:validation:MaxLength=255
	Semver string `json:"semver,omitempty"`
	// A commit's full hash, or for oci:// a digest.
	// +kubebuilder:validation:MaxLength=255
	Commit string `json:"commit,omitempty"`
}

// FromSecret is a setting whose keys are in a Secret.
type FromSecret struct {
	// The Secret.
	SecretRef v1beta2.SecretReference `json:"secretRef"`
}

// SourceStatus is the state of a Source.
type SourceStatus struct {
	// The generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// The value of the annotation wheelhouse.dev/reconcile that this status answers.
	ObservedReconcile string `json:"observedReconcile,omitempty"`
	// Ready sums up Fetched, Applied and the releases.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The commit that was last applied whole.
	AppliedCommit string `json:"appliedCommit,omitempty"`
	// That commit's author and subject.
	Applied *CommitDetails `json:"applied,omitempty"`
	// The commit that the ref pointed to at the last look.
	LatestCommit string `json:"latestCommit,omitempty"`
	// That commit's author and subject, once it has been fetched.
	Latest *CommitDetails `json:"latest,omitempty"`
	// The commit that has passed every check, and is being written.
	ApplyingCommit string `json:"applyingCommit,omitempty"`
	// A digest of the URL and the paths with which a commit was last written.
	AppliedPaths string `json:"appliedPaths,omitempty"`

	// What is wrong with the latest commit: the first 20 mistakes.
	Errors []SourceError `json:"errors,omitempty"`
	// The id of the plan that waits for approval.
	PendingPlan string `json:"pendingPlan,omitempty"`
	// What that plan removes.
	PendingRemovals []Removal `json:"pendingRemovals,omitempty"`

	// The objects of the applied commit, each as "apiVersion kind [namespace/]name".
	Inventory []string `json:"inventory,omitempty"`
	// How many releases the applied commit declares, patches or gives values to.
	Releases int `json:"releases,omitempty"`
	// Those of them that it does not declare itself.
	OtherReleases []string `json:"otherReleases,omitempty"`
	// How many releases are ready for it.
	ReadyReleases int `json:"readyReleases,omitempty"`
	// The first 20 that are not.
	NotReady []string `json:"notReady,omitempty"`
}

// CommitDetails describes a commit, or an OCI artifact.
type CommitDetails struct {
	// The start of its hash.
	Short string `json:"short"`
	// The branch or the tag that led to it.
	Ref string `json:"ref,omitempty"`
	// Its author, as the commit states it.
	Author string `json:"author,omitempty"`
	// The first line of its message.
	Subject string `json:"subject,omitempty"`
	// When it was made.
	Time *metav1.Time `json:"time,omitempty"`
}

// SourceError is one mistake in a commit.
type SourceError struct {
	// The file's path in the repository.
	File string `json:"file,omitempty"`
	// The line in that file.
	Line int `json:"line,omitempty"`
	// The object, as "kind name".
	Object string `json:"object,omitempty"`
	// What is wrong, and the way out.
	Message string `json:"message"`
}

// Removal is a release that a commit uninstalls, or another object that it deletes.
type Removal struct {
	// The object, as "kind [namespace/]name".
	Object string `json:"object"`
	// True when a release is uninstalled with it.
	Uninstalls bool `json:"uninstalls,omitempty"`
	// The objects of that release that hold data.
	Data []string `json:"data,omitempty"`
}

// SourceList is a list of Sources.
//
// +kubebuilder:object:root=true
type SourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Source `json:"items"`
}

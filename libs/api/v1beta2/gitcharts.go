package v1beta2

// GitCharts makes a repository's URL that of a Git repository, whose folders are the charts.
type GitCharts struct {
	// What to follow. The default is the remote's HEAD.
	Ref GitRef `json:"ref,omitempty,omitzero"`
	// The folder whose folders are the charts, or the folder of one Helm chart. The default is the root.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('/') && !('/' + self + '/').contains('/../')",message="write a path from the repository's root, without .. or a slash in front"
	Path string `json:"path,omitempty"`
	// Admits only signed commits.
	Verify *GitVerification `json:"verify,omitempty"`
}

// GitRef picks a commit.
//
// +kubebuilder:validation:XValidation:rule="[has(self.branch), has(self.tag), has(self.semver), has(self.commit)].filter(x, x).size() <= 1",message="set only one of branch, tag, semver and commit"
type GitRef struct {
	// The branch to follow.
	// +kubebuilder:validation:MaxLength=255
	Branch string `json:"branch,omitempty"`
	// The tag to follow.
	// +kubebuilder:validation:MaxLength=255
	Tag string `json:"tag,omitempty"`
	// A range of versions, such as 1.x. The highest tag in it is followed.
	// +kubebuilder:validation:MaxLength=255
	Semver string `json:"semver,omitempty"`
	// A commit's whole hash, or for oci:// a digest.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9a-fA-F]{40}|sha256:[0-9a-f]{64})$')",message="write all 40 hex digits of the hash, as git rev-parse prints them"
	Commit string `json:"commit,omitempty"`
}

// GitVerification says who may sign commits.
type GitVerification struct {
	// A Secret whose values hold OpenPGP or SSH public keys.
	SecretRef SecretReference `json:"secretRef"`
}

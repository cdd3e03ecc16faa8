package v1beta2

// HelmVersion is a major version of Helm.
// +kubebuilder:validation:Enum=3;4
type HelmVersion int32

// The versions of Helm that can render a chart.
const (
	Helm3 HelmVersion = 3
	Helm4 HelmVersion = 4
)

// CRDPolicy says what happens to a chart's crds/ folder.
// +kubebuilder:validation:Enum=update;create;skip
type CRDPolicy string

// FailurePolicy says what follows a failed upgrade.
// +kubebuilder:validation:Enum=retry;rollback
type FailurePolicy string

// DeletionPolicy says what deleting a service config does to its release.
// +kubebuilder:validation:Enum=uninstall;orphan
type DeletionPolicy string

// PreflightPolicy says whether objects are dry-run before they are written.
// +kubebuilder:validation:Enum=check;skip;strict
type PreflightPolicy string

// ApprovalPolicy says whether a change waits for a person.
// +kubebuilder:validation:Enum=auto;manual
type ApprovalPolicy string

// DataLossPolicy says whether a change that destroys data waits for a person.
// +kubebuilder:validation:Enum=ask;allow
type DataLossPolicy string

// The values of the policies. The first of each is the default.
const (
	CRDsUpdate CRDPolicy = "update"
	CRDsCreate CRDPolicy = "create"
	CRDsSkip   CRDPolicy = "skip"

	OnFailureRetry    FailurePolicy = "retry"
	OnFailureRollback FailurePolicy = "rollback"

	DeletionUninstall DeletionPolicy = "uninstall"
	DeletionOrphan    DeletionPolicy = "orphan"

	PreflightCheck  PreflightPolicy = "check"
	PreflightSkip   PreflightPolicy = "skip"
	PreflightStrict PreflightPolicy = "strict"

	ApprovalAuto   ApprovalPolicy = "auto"
	ApprovalManual ApprovalPolicy = "manual"

	DataLossAsk   DataLossPolicy = "ask"
	DataLossAllow DataLossPolicy = "allow"
)

// ValuesSource is one key of a Secret or a ConfigMap.
type ValuesSource struct {
	// Secret or ConfigMap.
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`
	// The object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The object's namespace. The default is the release's.
	Namespace string `json:"namespace,omitempty"`
	// The key to read. The default is values.yaml.
	Key string `json:"key,omitempty"`
	// Where to put the key's content as one string, such as auth.password or
	// users[0].token; write a literal dot as \. Without it, the content is a
	// YAML document of values.
	// +kubebuilder:validation:MaxLength=1024
	TargetPath string `json:"targetPath,omitempty"`
	// Carry on when the object or the key is missing.
	Optional bool `json:"optional,omitempty"`
}

// HookPolicy says whether post-rendering changes hooks.
// +kubebuilder:validation:Enum=include;skip
type HookPolicy string

// The hook policies.
const (
	HooksInclude HookPolicy = "include"
	HooksSkip    HookPolicy = "skip"
)

// PostRender changes rendered objects with Kustomize.
type PostRender struct {
	// Strategic merge or JSON patches, applied in order.
	// +kubebuilder:validation:MaxItems=256
	Patches []KustomizePatch `json:"patches,omitempty"`
	// Replacements of container images.
	// +kubebuilder:validation:MaxItems=256
	Images []KustomizeImage `json:"images,omitempty"`
	// include changes the hooks too, and skip does not. The default is include
	// under Helm 4, and skip under Helm 3.
	Hooks HookPolicy `json:"hooks,omitempty"`
}

// KustomizePatch is one patch and the objects that it applies to.
type KustomizePatch struct {
	// A strategic merge patch, or a list of JSON patch operations, as YAML.
	Patch string `json:"patch"`
	// The objects to patch. A strategic merge patch may name its object itself.
	Target *Selector `json:"target,omitempty"`
}

// KustomizeImage replaces an image's name, tag or digest.
type KustomizeImage struct {
	// The image to replace, without its tag.
	Name string `json:"name"`
	// The new name.
	NewName string `json:"newName,omitempty"`
	// The new tag.
	NewTag string `json:"newTag,omitempty"`
	// The new digest. It replaces the tag.
	Digest string `json:"digest,omitempty"`
}

// Selector picks objects of a release. Every field that is set must match.
type Selector struct {
	// A regular expression for the whole API group.
	Group string `json:"group,omitempty"`
	// A regular expression for the whole API version.
	Version string `json:"version,omitempty"`
	// A regular expression for the whole kind.
	Kind string `json:"kind,omitempty"`
	// A regular expression for the whole name.
	Name string `json:"name,omitempty"`
	// A regular expression for the whole namespace.
	Namespace string `json:"namespace,omitempty"`
	// A label selector, such as app=web.
	LabelSelector string `json:"labelSelector,omitempty"`
	// A selector on annotations, written like a label selector.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// HealthCheck judges one kind with CEL. An expression sees the object's
// top-level fields, such as metadata, spec and status, and the whole as self.
type HealthCheck struct {
	// The kind's group and version. Only the group is compared.
	APIVersion string `json:"apiVersion"`
	// The kind to judge.
	Kind string `json:"kind"`
	// True when the object is healthy.
	// +kubebuilder:validation:MaxLength=4096
	Current string `json:"current"`
	// True while the object is on its way. It is tried first.
	// +kubebuilder:validation:MaxLength=4096
	InProgress string `json:"inProgress,omitempty"`
	// True when the object has failed. It is tried second.
	// +kubebuilder:validation:MaxLength=4096
	Failed string `json:"failed,omitempty"`
}

// DriftIgnore names fields that others may change. An upgrade writes such a
// field only when the chart's own value for it changes.
type DriftIgnore struct {
	// JSON pointers, such as /spec/replicas. The empty pointer is the whole object.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^(/.*)?$`
	Paths []string `json:"paths"`
	// The objects to which this applies. The default is all.
	Target *Selector `json:"target,omitempty"`
}

package v1beta2

// Condition types.
const (
	ConditionReady           = "Ready"
	ConditionInstall         = "Install"
	ConditionSync            = "Sync"
	ConditionHealthy         = "Healthy"
	ConditionUninstall       = "Uninstall"
	ConditionPrune           = "Prune"
	ConditionPatch           = "Patch"
	ConditionUpdateNamespace = "UpdateNamespace"
	ConditionSuspended       = "Suspended"
	ConditionAccepted        = "Accepted"
	ConditionApplied         = "Applied"
)

// Reasons of conditions that hold, or of work under way.
const (
	ReasonReady        = "Ready"
	ReasonProgressing  = "Progressing"
	ReasonManual       = "Manual"
	ReasonAbsent       = "Absent"
	ReasonSuspended    = "Suspended"
	ReasonRollingBack  = "RollingBack"
	ReasonInstalling   = "Installing"
	ReasonUpgrading    = "Upgrading"
	ReasonInstalled    = "Installed"
	ReasonInSync       = "InSync"
	ReasonHealthy      = "Healthy"
	ReasonUninstalled  = "Uninstalled"
	ReasonPatched      = "Patched"
	ReasonLabelled     = "Labelled"
	ReasonAccepted     = "Accepted"
	ReasonApplied      = "Applied"
	ReasonRepoAdded    = "RepositoryAdded"
	ReasonRepoUpToDate = "RepositorySynced"
)

// Reasons of a repository's conditions that do not hold.
const (
	ReasonRepoAddOrUpdate     = "RepoAddOrUpdate"
	ReasonErrorCheckHelmRepo  = "ErrorCheckHelmRepo"
	ReasonErrorRemoveHelmRepo = "ErrorRemoveHelmRepo"
)

// Reasons of a service config's conditions that do not hold.
const (
	// Install.
	ReasonRuntimeRepositoryNotReady = "RuntimeRepositoryNotReady"
	ReasonRepositoryNotUpdated      = "RepositoryNotUpdated"
	ReasonVerificationFailed        = "VerificationFailed"
	ReasonWaitingVersionAge         = "WaitingVersionAge"
	ReasonWaitingInstallDependency  = "WaitingInstallDependency"
	ReasonErrConvertParams          = "ErrConvertParams"
	ReasonErrCheckSscStatus         = "ErrCheckSscStatus"
	ReasonErrorInstallService       = "ErrorInstallService"
	ReasonErrorUpdateService        = "ErrorUpdateService"
	ReasonErrorRollbackService      = "ErrorRollbackService"
	ReasonReleasePending            = "ReleasePending"
	ReasonReleaseRollback           = "ReleaseRollback"
	ReasonReleaseClaimed            = "ReleaseClaimed"
	ReasonReleaseMoved              = "ReleaseMoved"
	ReasonWaitingSelfUpdate         = "WaitingSelfUpdate"
	ReasonWaitingApproval           = "WaitingApproval"
	ReasonWaitingTakeOver           = "WaitingTakeOver"
	ReasonReleaseAborted            = "ReleaseAborted"
	ReasonWaitingSource             = "WaitingSource"
	ReasonUpgradeLoop               = "UpgradeLoop"

	// Sync.
	ReasonGitOpsEngineNotReady  = "GitOpsEngineNotReady"
	ReasonErrorRenderManifests  = "ErrorRenderManifests"
	ReasonErrorCheckValuesDrift = "ErrorCheckValuesDrift"
	ReasonErrorCheckDrift       = "ErrorCheckDrift"
	ReasonErrGetPendingTime     = "ErrGetPendingTime"
	ReasonOwnershipConflict     = "OwnershipConflict"
	ReasonFieldContested        = "FieldContested"

	// Healthy.
	ReasonErrorCheckServiceHealth = "ErrorCheckServiceHealth"
	ReasonErrorServiceNotHealthy  = "ErrorServiceNotHealthy"

	// Uninstall.
	ReasonServiceIsCritical          = "ServiceIsCritical"
	ReasonSelfUninstallRefused       = "SelfUninstallRefused"
	ReasonWaitingUninstallDependency = "WaitingUninstallDependency"
	ReasonServiceUninstalling        = "ServiceUninstalling"
	ReasonErrRemoveService           = "ErrRemoveService"
	ReasonErrorRemoveService         = "ErrorRemoveService"
	ReasonErrorConvertParams         = "ErrorConvertParams"
	ReasonErrorCheckSscStatus        = "ErrorCheckSscStatus"

	// Patch.
	ReasonPatchFailed = "PatchFailed"

	// Prune.
	ReasonWaitingFinalizers = "WaitingFinalizers"
	ReasonErrorPrune        = "ErrorPrune"

	// UpdateNamespace.
	ReasonGetNamespaceFailed    = "GetNamespaceFailed"
	ReasonUpdateNamespaceFailed = "UpdateNamespaceFailed"
)

// Reasons of a patch's conditions that do not hold.
const (
	ReasonSSCNotFound   = "SSCNotFound"
	ReasonNotAppliedYet = "NotAppliedYet"
)

package serviceconfig

import (
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// ApplyPatches puts the merged input into the status, and reports whether it is
// new. Input that cannot be merged leaves the last good merge in place.
func ApplyPatches(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch, traceparent string) (changed bool) {
	defer ClearReady(ssc)
	s := &ssc.Status
	s.AppliedServiceClass = ssc.Spec.ServiceClass
	merged, version, err := Merge(ssc, patches)
	if err != nil {
		SetCondition(ssc, api.ConditionPatch, false, api.ReasonPatchFailed, err.Error())
		return false
	}

	s.EnabledBy = EnabledBy(ssc, patches)
	patchesDigest, commit := PatchesDigest(patches), CommitOf(ssc)
	// The version differs by itself where a release that knew none has merged the patches.
	if changed = s.AppliedGeneration != ssc.Generation || s.AppliedPatchesDigest != patchesDigest || s.PatchedVersion != version || s.Commit != commit; changed {
		s.AppliedRevision++
		if s.Commit != commit {
			s.Commit, s.CommitRevision = commit, s.AppliedRevision
		}
		s.PatchedVersion = version
		s.AppliedGeneration, s.AppliedPatchesDigest, s.Traceparent = ssc.Generation, patchesDigest, traceparent
		s.AppliedCustomValues, s.AppliedMode, s.AppliedPatches = merged, MergedMode(ssc, patches), nil
		for _, p := range patches {
			s.AppliedPatches = append(s.AppliedPatches, p.Name)
		}
	}
	message := "No patch applies"
	if len(patches) > 0 {
		message = "Merged " + kube.JoinFirstFew(s.AppliedPatches, ", ")
	}
	if version.Patch != "" {
		message += "; " + version.Patch + " sets the version " + kube.Printable(version.Version)
	}
	SetCondition(ssc, api.ConditionPatch, true, api.ReasonPatched, message)
	return changed
}

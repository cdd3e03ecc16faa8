package serviceconfig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// MaxPatches is how many patches may target one service config.
const MaxPatches = 256

// Patches reads the patches that target a service config, in the order in
// which they apply. One that is being deleted counts until it is gone.
func Patches(ctx context.Context, c *kube.Client, name string) ([]api.ShturvalServicePatch, error) {
	var list api.ShturvalServicePatchList
	if err := c.List(ctx, &list, client.MatchingFields{"spec.shturvalServiceConfigName": name}); err != nil {
		return nil, fmt.Errorf("list the patches of %s: %w", name, err)
	}
	SortPatches(list.Items)
	return list.Items, nil
}

// SortPatches orders patches by patchOrder, then by name.
func SortPatches(patches []api.ShturvalServicePatch) {
	slices.SortFunc(patches, func(a, b api.ShturvalServicePatch) int {
		return cmp.Or(cmp.Compare(ptr.Deref(a.Spec.PatchOrder, 0), ptr.Deref(b.Spec.PatchOrder, 0)), cmp.Compare(a.Name, b.Name))
	})
}

// PatchesDigest changes whenever one of the sorted patches does. It is empty for none.
func PatchesDigest(patches []api.ShturvalServicePatch) string {
	if len(patches) == 0 {
		return ""
	}
	parts := make([]string, len(patches))
	for i, p := range patches {
		parts[i] = fmt.Sprint(p.Name, " ", p.UID, " ", p.Generation)
	}
	return digest.Of(parts...)
}

// MergedMode is the mode after the sorted patches.
func MergedMode(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) api.Mode {
	mode := cmp.Or(ssc.Spec.Mode, api.ModeAuto)
	for _, p := range patches {
		mode = cmp.Or(p.Spec.Mode, mode)
	}
	return mode
}

// MergedVersion is the version of the last of the sorted patches that sets one.
func MergedVersion(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) (merged api.PatchedVersion, _ error) {
	for _, p := range patches {
		if strings.TrimSpace(p.Spec.Version) != "" {
			merged = api.PatchedVersion{Version: p.Spec.Version, Patch: p.Name}
		}
	}
	if err := CheckPatchVersion(ssc, merged.Version); err != nil {
		return merged, fmt.Errorf("patch %s: %w", merged.Patch, err)
	}
	return merged, nil
}

// CheckPatchVersion refuses a patch's version that makes no query. target is nil if it is not known.
func CheckPatchVersion(target *api.ShturvalServiceConfig, version string) error {
	// A fault of spec.chart is no patch's.
	if target == nil || chartrepo.CheckVersion(target.Spec.Chart, "") != nil {
		return chartrepo.CheckVersion("", version)
	}
	return chartrepo.CheckVersion(target.Spec.Chart, version)
}

// Version is spec.version, or the one that a merged patch sets.
func Version(ssc *api.ShturvalServiceConfig) string {
	return cmp.Or(ssc.Status.PatchedVersion.Version, ssc.Spec.Version)
}

// Merge returns the values and the version after the sorted patches.
func Merge(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) (*runtime.RawExtension, api.PatchedVersion, error) {
	merged, badValues := MergedValues(ssc, patches)
	version, badVersion := MergedVersion(ssc, patches)
	return merged, version, cmp.Or(badValues, badVersion)
}

// EnabledBy is the next value of status.enabledBy: the patch that overrules a mode
// of absent. If the mode is absent only because that patch is missing, it is still that one.
func EnabledBy(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) (name string) {
	overruled := ssc.Spec.Mode == api.ModeAbsent
	for _, p := range patches {
		if overruled = overruled || p.Spec.Mode == api.ModeAbsent; overruled && p.Spec.Mode != "" {
			name = p.Name
		}
	}
	if MergedMode(ssc, patches) != api.ModeAbsent {
		return name
	}
	if was := ssc.Status.EnabledBy; !slices.ContainsFunc(patches, func(p api.ShturvalServicePatch) bool { return p.Name == was }) {
		return was
	}
	return ""
}

// MergedValues are the values after the sorted patches, or nil if there are none.
func MergedValues(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) (*runtime.RawExtension, error) {
	if len(patches) > MaxPatches {
		return nil, fmt.Errorf("%d patches target this service config, and the limit is %d; combine some", len(patches), MaxPatches)
	}
	merged, err := Values(ssc.Spec.CustomValues)
	if err != nil {
		return nil, fmt.Errorf("spec.customvalues: %w", err)
	}
	for _, p := range patches {
		layer, err := Values(p.Spec.CustomValues)
		if err != nil {
			return nil, fmt.Errorf("spec.customvalues of patch %s: %w", p.Name, err)
		}
		values.Patch(merged, layer)
	}
	if len(merged) == 0 {
		return nil, nil
	}
	data := values.Canonical(merged)
	if len(data) > values.MaxSize {
		return nil, fmt.Errorf("spec.customvalues with its patches is %d KiB, and the limit is %d KiB; move large values to spec.valuesFrom",
			len(data)>>10, values.MaxSize>>10)
	}
	return &runtime.RawExtension{Raw: data}, nil
}

// Values reads a field that holds Helm values.
func Values(field *runtime.RawExtension) (map[string]any, error) {
	if field == nil {
		return map[string]any{}, nil
	}
	return values.FromJSON(field.Raw)
}

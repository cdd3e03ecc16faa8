package serviceconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/setflag"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Options are a spec's choices about Helm operations, from its fields and its extraargs.
type Options struct {
	Timeout              time.Duration
	MaxHistory           int
	Description          string
	CRDs                 api.CRDPolicy
	NoHooks              bool
	SkipSchemaValidation bool
	SkipPreflight        bool
	TakeOwnership        bool
	Rollback             bool
	AllowDataLoss        bool
	// StrictPreflight refuses unknown fields.
	StrictPreflight bool
	// NoWait lets the post hooks run before the objects are healthy, and NoWaitForJobs before the Jobs have completed.
	NoWait, NoWaitForJobs bool
	// Force replaces objects instead of merging into them.
	Force bool
	// CleanupOnFail deletes what a failed upgrade has created.
	CleanupOnFail bool
	// Devel lets an empty spec.version take a pre-release.
	Devel bool
	// SubchartNotes adds the subcharts' NOTES.txt to the release's notes.
	SubchartNotes bool
	// Labels go onto the Helm records. The value "null" removes one.
	Labels map[string]string
}

// ParseOptions reads a spec over the given defaults. A field wins over the
// extraargs key that means the same.
func ParseOptions(spec *api.ServiceConfigSpec, o Options) (Options, error) {
	for _, arg := range extraArgs(spec) {
		if err := arg.readInto(&o, spec); err != nil {
			return o, arg.fault(err)
		}
	}

	if spec.Timeout != "" {
		var err error
		if o.Timeout, err = ParseDuration(string(spec.Timeout)); err != nil {
			return o, fmt.Errorf("spec.timeout: %w", err)
		}
	}
	if spec.OnFailure != "" {
		o.Rollback = spec.OnFailure == api.OnFailureRollback
	}
	if spec.DataLoss != "" {
		o.AllowDataLoss = spec.DataLoss == api.DataLossAllow
	}
	o.CRDs = cmp.Or(spec.CRDs, o.CRDs, api.CRDsUpdate)
	o.SkipPreflight, o.StrictPreflight = spec.Preflight == api.PreflightSkip, spec.Preflight == api.PreflightStrict
	return o, nil
}

// VersionRange is Version or, with none and extraargs.devel, a range that takes pre-releases too.
func VersionRange(ssc *api.ShturvalServiceConfig) string {
	spec, version := &ssc.Spec, Version(ssc)
	if o, _ := ParseOptions(spec, Options{}); o.Devel && strings.TrimSpace(version) == "" && spec.Chart == spec.ChartName() { // a bad option is in the status
		return ">0.0.0-0"
	}
	return version
}

// SetFlags are the extraargs that set values, in the order in which they apply.
func SetFlags(spec *api.ServiceConfigSpec) (flags []setflag.Flag) {
	for _, arg := range extraArgs(spec) {
		if slices.Contains(setflag.Names, arg.name) {
			flags = append(flags, setflag.Flag{Name: arg.name, Text: arg.value})
		}
	}
	setflag.Sort(flags)
	return flags
}

// WithSetFlags lays the values of extraargs over all others, as Helm lays --set over its files.
func WithSetFlags(spec *api.ServiceConfigSpec, merged map[string]any) (_ map[string]any, err error) {
	for _, f := range SetFlags(spec) {
		if merged, err = f.Apply(merged); err != nil {
			return nil, extraArg{key: f.Name}.fault(err)
		}
	}
	return merged, nil
}

// parseSwitch takes an empty value as true, like a flag without one.
func parseSwitch(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "", "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

// ParseDuration reads a positive length of time. A bare number counts seconds.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a length of time above zero; write it as 90s or 10m", text)
	}
	return d, nil
}

package serviceconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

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
}

const knownArgs = "timeout, no-hooks, skip-crds, skip-schema-validation, history-max, description, take-ownership, atomic, wait, wait-for-jobs, create-namespace"

// ParseOptions reads a spec over the given defaults. A field wins over the
// extraargs key that means the same.
func ParseOptions(spec *api.ServiceConfigSpec, o Options) (Options, error) {
	var skipCRDs, alwaysHolds bool
	switches := map[string]*bool{
		"no-hooks": &o.NoHooks, "skip-crds": &skipCRDs, "skip-schema-validation": &o.SkipSchemaValidation,
		"take-ownership": &o.TakeOwnership, "atomic": &o.Rollback,
		"wait": &alwaysHolds, "wait-for-jobs": &alwaysHolds, "create-namespace": &alwaysHolds,
	}
	for _, key := range slices.Sorted(maps.Keys(spec.ExtraArgs)) {
		// People write them as on Helm's command line, too.
		name, value := strings.TrimLeft(strings.TrimSpace(key), "-"), strings.TrimSpace(spec.ExtraArgs[key])
		var err error
		switch {
		case switches[name] != nil:
			*switches[name], err = parseSwitch(value)
		case name == "timeout":
			o.Timeout, err = ParseDuration(value)
		case name == "description":
			o.Description = value
		case name == "history-max":
			if o.MaxHistory, err = strconv.Atoi(value); err != nil || o.MaxHistory < 0 {
				err = fmt.Errorf("%q is not a count; write a whole number, or 0 to keep all", value)
			}
		default:
			err = errors.New("this key is not supported; remove it, or use one of " + knownArgs)
		}
		if err != nil {
			return o, fmt.Errorf("spec.extraargs[%q]: %w", key, err)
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
	o.CRDs = cmp.Or(spec.CRDs, api.CRDsUpdate)
	if skipCRDs && spec.CRDs == "" {
		o.CRDs = api.CRDsSkip
	}
	o.SkipPreflight = spec.Preflight == api.PreflightSkip
	return o, nil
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

package serviceconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/setflag"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// extraArg is one entry of spec.extraargs.
type extraArg struct {
	// key is as it was written, without a value that it may hold. name is the flag's long name.
	key, name, value string
}

var shortFlags = map[string]string{"f": "values", "h": "help", "i": "install", "l": "labels", "n": "namespace", "o": "output"}

// extraArgs reads the entries in the order of their keys. People write them as on Helm's
// command line, too: with hyphens, and with the value in the key, which lets a flag repeat.
func extraArgs(spec *api.ServiceConfigSpec) (args []extraArg) {
	for _, key := range slices.Sorted(maps.Keys(spec.ExtraArgs)) {
		arg := extraArg{key: strings.TrimSpace(key), value: spec.ExtraArgs[key]}
		if i := strings.IndexAny(arg.key, "= "); i >= 0 && arg.value == "" {
			arg.key, arg.value = arg.key[:i], arg.key[i+1:]
		}
		if arg.name = strings.TrimLeft(arg.key, "-"); shortFlags[arg.name] != "" {
			arg.name = shortFlags[arg.name]
		}
		if arg.name != "set-literal" {
			arg.value = strings.TrimSpace(arg.value)
		}
		args = append(args, arg)
	}
	return args
}

func (arg extraArg) fault(err error) error { return fmt.Errorf("spec.extraargs[%q]: %w", arg.key, err) }

// flag reads the value of one of Helm's flags.
type flag func(o *Options, spec *api.ServiceConfigSpec, value string) error

const (
	useRepoConfig = "the repository and its credentials are declared elsewhere; put them into the ShturvalRepoConfig that spec.reponame names"
	useOwnCluster = "wheelhouse works only on its own cluster, as its own service account; remove it, and run wheelhouse where the release belongs"
	useValuesFrom = "it reads a file; put the content into a Secret or a ConfigMap, and name that in spec.valuesFrom"
	usePostRender = "it runs a program; write the changes as spec.postRender"
	useOwnValues  = "the values are those that are declared, and not the last release's; copy `helm get values` into spec.customvalues"
	useVerify     = "it reads a keyring; remove it, and set spec.verify of the ShturvalRepoConfig"
)

// flags are those of `helm upgrade` in Helm 3 and Helm 4. The keys of one entry mean the same, or are treated alike.
var flags = byName(map[string]flag{
	"atomic rollback-on-failure": on(func(o *Options, is bool) { o.Rollback = is }),
	"cleanup-on-fail":            on(func(o *Options, is bool) { o.CleanupOnFail = is }),
	"force force-replace":        on(func(o *Options, is bool) { o.Force = is }),
	"no-hooks":                   on(func(o *Options, is bool) { o.NoHooks = is }),
	"skip-schema-validation":     on(func(o *Options, is bool) { o.SkipSchemaValidation = is }),
	"take-ownership":             on(func(o *Options, is bool) { o.TakeOwnership = is }),
	"wait-for-jobs":              on(func(o *Options, is bool) { o.NoWaitForJobs = !is }),
	"devel":                      on(func(o *Options, is bool) { o.Devel = is }),
	"render-subchart-notes":      on(func(o *Options, is bool) { o.SubchartNotes = is }),
	"skip-crds": on(func(o *Options, is bool) {
		if o.CRDs = api.CRDsUpdate; is {
			o.CRDs = api.CRDsSkip
		}
	}),
	"wait": readWait, "timeout": readTimeout, "history-max": readHistoryMax, "description": readDescription, "labels": readLabels,
	"set": checkSet("set"), "set-string": checkSet("set-string"), "set-json": checkSet("set-json"), "set-literal": checkSet("set-literal"),

	// These always hold.
	"create-namespace reset-values force-conflicts disable-openapi-validation": on(func(*Options, bool) {}),
	// A chart comes packaged, in the way that its ShturvalRepoConfig says.
	"dependency-update insecure-skip-tls-verify plain-http pass-credentials": on(func(*Options, bool) {}),
	// These are about the Helm program: what it prints, where it caches, and how it sends its requests.
	"debug help hide-notes hide-secret":                                              on(func(*Options, bool) {}),
	"output color colour qps burst-limit repository-cache content-cache server-side": func(*Options, *api.ServiceConfigSpec, string) error { return nil },

	"namespace": agrees("spec.namespace", func(spec *api.ServiceConfigSpec) string { return spec.Namespace }),
	"version":   agrees("spec.version", func(spec *api.ServiceConfigSpec) string { return spec.Version }),
	"install":   only(true, "mode auto installs a release that is missing; remove it, or set spec.mode to manual"),
	"dry-run":   refuseDryRun,

	"reuse-values reset-then-reuse-values": only(false, useOwnValues),
	"verify":                               only(false, useVerify),
	"kube-insecure-skip-tls-verify":        only(false, useOwnCluster),
	"enable-dns":                           only(false, "it lets a template send values to any name server; put the address into spec.customvalues"),
	"recreate-pods":                        only(false, "it deletes Pods that match what is declared; have the chart put a checksum into its Pod template"),

	"keyring":                          refuse(useVerify),
	"values":                           refuse(useValuesFrom),
	"set-file":                         refuse(useValuesFrom + ", with a targetPath"),
	"post-renderer post-renderer-args": refuse(usePostRender),
	"repo username password ca-file cert-file key-file registry-config repository-config":                            refuse(useRepoConfig),
	"kubeconfig kube-context kube-apiserver kube-token kube-as-user kube-as-group kube-ca-file kube-tls-server-name": refuse(useOwnCluster),
})

func byName(entries map[string]flag) map[string]flag {
	all := map[string]flag{}
	for names, f := range entries {
		for name := range strings.FieldsSeq(names) {
			all[name] = f
		}
	}
	return all
}

func (arg extraArg) readInto(o *Options, spec *api.ServiceConfigSpec) error {
	if f := flags[arg.name]; f != nil {
		return f(o, spec, arg.value)
	}
	return errors.New("this is no flag of `helm upgrade`; " + spelling.Suggest(arg.name, slices.Sorted(maps.Keys(flags)), "remove it, or put a value of the chart into spec.customvalues"))
}

func on(set func(*Options, bool)) flag {
	return func(o *Options, _ *api.ServiceConfigSpec, value string) error {
		is, err := parseSwitch(value)
		set(o, is)
		return err
	}
}

// only accepts a switch in the position in which it changes nothing.
func only(harmless bool, wayOut string) flag {
	return func(_ *Options, _ *api.ServiceConfigSpec, value string) error {
		if is, err := parseSwitch(value); err != nil || is == harmless {
			return err
		}
		return errors.New(wayOut)
	}
}

// refuse accepts only an empty value, which is Helm's default. It quotes none, since that may be a password.
func refuse(wayOut string) flag {
	return func(_ *Options, _ *api.ServiceConfigSpec, value string) error {
		if value == "" {
			return nil
		}
		return errors.New(wayOut)
	}
}

// agrees accepts a flag that repeats a field.
func agrees(field string, declared func(*api.ServiceConfigSpec) string) flag {
	return func(_ *Options, spec *api.ServiceConfigSpec, value string) error {
		if value == "" || value == strings.TrimSpace(declared(spec)) {
			return nil
		}
		return fmt.Errorf("it differs from %s; write it there, and remove it here", field)
	}
}

func refuseDryRun(_ *Options, _ *api.ServiceConfigSpec, value string) error {
	if is, err := parseSwitch(value); value == "none" || err == nil && !is {
		return nil
	}
	return errors.New("the release would never become what is declared; run `wheelhouse plan`, or set spec.approval to manual")
}

func checkSet(name string) flag {
	return func(_ *Options, _ *api.ServiceConfigSpec, value string) error {
		_, err := setflag.Flag{Name: name, Text: value}.Apply(nil)
		return err
	}
}

func readWait(o *Options, _ *api.ServiceConfigSpec, value string) error {
	waits, err := parseSwitch(value)
	switch strings.ToLower(value) {
	case "watcher", "legacy":
		waits = true
	case "hookonly":
	default:
		if err != nil {
			return fmt.Errorf("%q is none of true, false, watcher, legacy and hookOnly", value)
		}
	}
	o.NoWait = !waits
	return nil
}

func readTimeout(o *Options, _ *api.ServiceConfigSpec, value string) (err error) {
	o.Timeout, err = ParseDuration(value)
	return err
}

func readHistoryMax(o *Options, _ *api.ServiceConfigSpec, value string) (err error) {
	if o.MaxHistory, err = strconv.Atoi(value); err != nil || o.MaxHistory < 0 {
		return fmt.Errorf("%q is not a count; write a whole number, or 0 to keep all", value)
	}
	return nil
}

func readDescription(o *Options, _ *api.ServiceConfigSpec, value string) error {
	o.Description = value
	return nil
}

func readLabels(o *Options, _ *api.ServiceConfigSpec, value string) error {
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		key, text, found := strings.Cut(strings.Trim(pair, `" `), "=")
		switch {
		case !found || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(text)) > 0:
			return fmt.Errorf("%q is not a Kubernetes label; write them as team=shop,tier=db", pair)
		case slices.Contains(storage.HelmsLabels, key):
			return fmt.Errorf("the label %s is Helm's own; choose another key", key)
		}
		o.Labels = labels.Merge(o.Labels, labels.Set{key: text})
	}
	return nil
}

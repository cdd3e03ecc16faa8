package stories

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// difference is a field that wheelhouse and the CLI left unequal, or else the CLI's refusal of an upgrade.
type difference struct {
	*compared
	path        string
	ours, helms any
	refusal     string
	// moved is true if the other writer's item comes later in wheelhouse's list than in the CLI's. The list's items are compared all the same.
	moved bool
	// fresh asks the server what a fresh install would give for the field.
	fresh func() any
}

func (d difference) String() string {
	if d.refusal != "" {
		return "only the CLI refuses it: " + d.refusal
	}
	return fmt.Sprintf("%s is %s, and the CLI's is %s", d.path, jsonOf(d.ours), jsonOf(d.helms))
}

// exception is a difference that is meant. docs/helm.md and docs/development.md list them.
type exception struct {
	name string
	// helm is the version that it holds for, or 0 for both.
	helm   int
	covers func(difference) bool
}

var exceptions = []exception{
	{"default-blocks-strategy", 0, func(d difference) bool {
		return strings.Contains(d.refusal, "trategy.rollingUpdate: ") && d.now("spec/strategy/rollingUpdate") == nil && d.now("spec/updateStrategy/rollingUpdate") == nil
	}},
	{"default-blocks-volume", 4, func(d difference) bool {
		return strings.Contains(d.refusal, "more than 1 volume type") &&
			d.ever(inPod+"volumes/v", func(volume any) bool { return reflect.DeepEqual(volume, map[string]any{"name": "v"}) })
	}},
	{"repeated-key", 3, func(d difference) bool {
		for list, key := range map[string]string{
			"spec/ports": "port", inContainer + "ports": "containerPort", inContainer + "env": "name", inPod + "topologySpreadConstraints": "topologyKey",
		} {
			if d.ever(list, func(items any) bool { return repeats(items, key) }) &&
				(strings.Contains(d.refusal, path.Base(list)) || strings.Contains(d.refusal, "patch list") ||
					strings.Contains(d.refusal, "duplicate nodePort") || strings.HasPrefix(d.path, list) && d.asInstalled()) {
				return true
			}
		}
		return false
	}},
	{"empty-key", 3, func(d difference) bool {
		return d.refusal == "" && d.helms == nil && d.hadNull() && d.asInstalled()
	}},
	{"null-wipes-others", 3, func(d difference) bool {
		return d.onlyTheirs() && (d.hadNull() || d.hadNullAbove() || d.path == "data/"+theirs && d.kind == "Secret" && d.everLacked("data"))
	}},
	{"null-leaves-defaults", 4, func(d difference) bool {
		const probe = inContainer + "livenessProbe"
		return strings.Contains(d.refusal, "livenessProbe: Required value") && d.wasNull(probe) ||
			strings.Contains(d.refusal, "livenessProbe.httpGet.port: Invalid value: 0") && d.wasNull(probe+"/httpGet")
	}},
	{"dropped-string-data", 0, func(d difference) bool {
		key, inData := strings.CutPrefix(d.path, "data/")
		return d.kind == "Secret" && inData && d.text(d.ours) == "" && d.asInstalled() && d.ever("stringData", func(keys any) bool { return hasKey(keys, key) })
	}},
	{"emptied-map", 4, func(d difference) bool {
		isEmpty := func(value any) bool { return reflect.DeepEqual(value, map[string]any{}) }
		if field := nullField.FindStringSubmatch(d.refusal); field != nil {
			return isEmpty(d.now(strings.ReplaceAll(field[1], ".", "/")))
		}
		return isEmpty(d.ours) && d.helms == nil && d.asInstalled()
	}},
	{"earlier-default-stays", 0, func(d difference) bool {
		const rolling = "spec/updateStrategy/rollingUpdate"
		return strings.HasPrefix(d.path, rolling) && d.helms == nil && d.now(rolling) == nil && (d.reinstalled || d.wasNull(path.Dir(rolling)))
	}},
	{"null-in-a-new-object", 3, func(d difference) bool {
		return d.reinstalled && d.hadNull() && d.ours == nil && (d.helms == "" || d.helms == "0")
	}},
	{"place-of-foreign-item", 0, func(d difference) bool { return d.moved }},
	{"dropped-account", 0, func(d difference) bool {
		return strings.HasPrefix(d.path, inPod+"serviceAccount") && d.ours == nil && d.asInstalled()
	}},
	{"field-in-custom-list", 4, func(d difference) bool {
		return d.kind == "Gadget" && strings.HasPrefix(d.path, "spec/routes") &&
			(d.onlyTheirs() || d.ours != nil && reflect.DeepEqual(withoutTheirs(d.ours), d.helms))
	}},
	{"dropped-custom-list", 4, func(d difference) bool {
		return d.kind == "Gadget" && d.path == "spec/routes" && d.ours == nil && d.now(d.path) == nil && !reflect.DeepEqual(withoutTheirs(d.helms), d.helms)
	}},
	{"large-number", 0, func(d difference) bool {
		ours, isWhole := strconv.ParseInt(d.text(d.ours), 10, 64)
		helms, isNumber := strconv.ParseFloat(d.text(d.helms), 64)
		return isWhole == nil && isNumber == nil && ours >= 1e6 && float64(ours) == helms
	}},
}

var nullField = regexp.MustCompile(`(spec\S+): Invalid value: "null"`)

const (
	inPod       = "spec/template/spec/"
	inContainer = inPod + "containers/app/"
)

// asInstalled reports whether wheelhouse has what a fresh install gives, apart from the other writer's additions.
func (d difference) asInstalled() bool {
	return reflect.DeepEqual(withoutTheirs(d.ours), withoutTheirs(d.fresh()))
}

// now is a field of the newest manifest.
func (d difference) now(at string) any { return dig(d.rendered[len(d.rendered)-1], at) }

// ever reports whether a field passed a test in any manifest so far.
func (d difference) ever(at string, test func(any) bool) bool {
	return slices.ContainsFunc(d.rendered, func(manifest map[string]any) bool { return test(dig(manifest, at)) })
}

func (d difference) everLacked(at string) bool {
	return d.ever(at, func(value any) bool { return value == nil })
}

func hasKey(table any, key string) bool {
	fields, _ := table.(map[string]any)
	_, set := fields[key]
	return set
}

// wasNull reports whether a manifest so far had a null for a field.
func (d difference) wasNull(at string) bool {
	return d.ever(path.Dir(at), func(parent any) bool { return hasKey(parent, path.Base(at)) && dig(parent, path.Base(at)) == nil })
}

func (d difference) hadNull() bool {
	return d.wasNull(d.path) || d.kind == "Secret" && d.wasNull("stringData/"+path.Base(d.path))
}

func (d difference) hadNullAbove() bool {
	list, _, _ := strings.Cut(d.path, "/"+theirs)
	return d.wasNull(list)
}

// onlyTheirs reports whether wheelhouse has kept an addition of the other writer's, and the CLI has not.
func (d difference) onlyTheirs() bool {
	if path.Base(d.path) == theirs {
		return d.helms == nil
	}
	return dig(d.ours, theirs) != nil && reflect.DeepEqual(withoutTheirs(d.ours), d.helms)
}

func (d difference) text(value any) string {
	text, _ := value.(string)
	if d.kind == "Secret" {
		plain, _ := base64.StdEncoding.DecodeString(text)
		return string(plain)
	}
	return text
}

func repeats(list any, key string) bool {
	items, _ := list.([]any)
	seen := map[any]bool{}
	for _, item := range items {
		seen[dig(item, key)] = true
	}
	return len(seen) < len(items)
}

// dig returns the value at a path such as "spec/containers/app/image", or nil. An item of a list goes by its name.
func dig(value any, at string) any {
	for step := range strings.SplitSeq(at, "/") {
		switch v := value.(type) {
		case map[string]any:
			if step != "." {
				value = v[step]
			}
		case []any:
			value = nil
			if i := slices.IndexFunc(v, func(item any) bool { return dig(item, "name") == step }); i >= 0 {
				value = v[i]
			}
		default:
			return nil
		}
	}
	return value
}

// differ goes into maps, and into lists that have the same distinct names in the same order.
func differ(ours, helms any, at string) (found []difference) {
	if reflect.DeepEqual(ours, helms) {
		return nil
	}
	var steps []string
	mapA, _ := ours.(map[string]any)
	mapB, _ := helms.(map[string]any)
	listA, _ := ours.([]any)
	listB, _ := helms.([]any)
	isTheirs := func(item any) bool { return dig(item, "name") == theirs }
	if a, b := slices.IndexFunc(listA, isTheirs), slices.IndexFunc(listB, isTheirs); a >= 0 && b >= 0 && a != b && len(listA) == len(listB) {
		inPlace := slices.Insert(slices.Delete(slices.Clone(listB), b, b+1), a, listB[b])
		return append(differ(ours, inPlace, at), difference{path: at, ours: ours, helms: helms, moved: a > b})
	}
	switch {
	case len(mapA)+len(mapB) > 0 && (mapA != nil || ours == nil) && (mapB != nil || helms == nil):
		steps = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB)))))
	case !repeats(ours, "name") && slices.EqualFunc(listA, listB, func(a, b any) bool { return dig(a, "name") != nil && dig(a, "name") == dig(b, "name") }):
		for _, item := range listA {
			steps = append(steps, fmt.Sprint(dig(item, "name")))
		}
	}
	for _, step := range steps {
		found = append(found, differ(dig(ours, step), dig(helms, step), path.Join(at, step))...)
	}
	if found == nil {
		return []difference{{path: at, ours: ours, helms: helms}}
	}
	return found
}

// withoutAssigned removes what must differ between two namespaces: what the server or a controller assigns, and the release's namespace.
func withoutAssigned(obj map[string]any) map[string]any {
	remove := func(at string, keys ...string) {
		fields, _ := dig(obj, at).(map[string]any)
		maps.DeleteFunc(fields, func(key string, _ any) bool { return slices.Contains(keys, key) })
	}
	remove(".", "status")
	remove("metadata", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")
	remove("metadata/annotations", "meta.helm.sh/release-namespace", "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
	ports, _ := dig(obj, "spec/ports").([]any)
	for _, holder := range append(slices.Clone(ports), obj["spec"]) {
		fields, _ := holder.(map[string]any)
		for _, key := range []string{"clusterIP", "clusterIPs", "nodePort"} {
			if fields[key] != nil {
				fields[key] = "assigned"
			}
		}
	}
	return obj
}

// withoutTheirs returns a copy without the other writer's additions, and without a map or list that had nothing else.
func withoutTheirs(value any) any {
	switch v := value.(type) {
	case map[string]any:
		left := map[string]any{}
		for key, item := range v {
			if rest := withoutTheirs(item); key != theirs && (rest != nil || item == nil) {
				left[key] = rest
			}
		}
		if v["name"] == theirs || len(left) == 0 && len(v) > 0 {
			return nil
		}
		return left
	case []any:
		left := []any{}
		for _, item := range v {
			if rest := withoutTheirs(item); rest != nil {
				left = append(left, rest)
			}
		}
		if len(left) == 0 && len(v) > 0 {
			return nil
		}
		return left
	}
	return value
}

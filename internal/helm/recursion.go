package helm

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
)

var (
	tplAction = regexp.MustCompile(`(?s)\{\{(?:[^}]|\}[^}])*?\btpl\b.*?\}\}`)
	valuePath = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
)

// checkRecursion refuses values that hand themselves to tpl, directly or through
// each other. Helm limits the depth of include but not of tpl, and Go cannot
// recover from a full stack. It sees only plain paths such as .Values.a.b.
func checkRecursion(values map[string]any) error {
	runs := map[string][]string{} // the paths that the text at a path gives to tpl
	var walk func(value any, path string)
	walk = func(value any, path string) {
		switch v := value.(type) {
		case chartutil.Values:
			walk(map[string]any(v), path)
		case map[string]any:
			for key, item := range v {
				walk(item, path+"."+key)
			}
		case []any:
			for _, item := range v {
				walk(item, path)
			}
		case string:
			if !strings.Contains(v, "tpl") {
				return
			}
			// Inside a subchart, .Values begins below its name.
			subchart, _, _ := strings.Cut(path[1:], ".")
			for _, action := range tplAction.FindAllString(v, -1) {
				for _, match := range valuePath.FindAllStringSubmatch(action, -1) {
					runs[path] = append(runs[path], match[1], "."+subchart+match[1])
				}
			}
		}
	}
	walk(values, "")

	paths := slices.Sorted(maps.Keys(runs))
	done := map[string]bool{} // false while a path is being followed
	var follow func(path string) error
	follow = func(path string) error {
		if finished, seen := done[path]; finished {
			return nil
		} else if seen {
			return fmt.Errorf("the value %s hands itself to tpl, which would never end; take it out of what it renders", path[1:])
		}
		done[path] = false
		for _, run := range runs[path] {
			first, _ := slices.BinarySearch(paths, run)
			for _, next := range paths[first:] {
				if !strings.HasPrefix(next, run) {
					break
				}
				if next != run && next[len(run)] != '.' {
					continue
				}
				if err := follow(next); err != nil {
					return err
				}
			}
		}
		done[path] = true
		return nil
	}
	for _, path := range paths {
		if err := follow(path); err != nil {
			return err
		}
	}
	return nil
}

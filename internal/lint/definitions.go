package lint

import (
	"cmp"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

// lineInItem matches how the parsers begin an error: with the item and a line of it.
var lineInItem = regexp.MustCompile(`^\w+(?:: line |:)(\d+)[:,] `)

// checkDefinitions runs the services' own parsers on a ConfigMap's items.
func (s subject) checkDefinitions(allowed ssmdef.Kinds, byName bool) {
	if s.GetAPIVersion() != "v1" || s.GetKind() != "ConfigMap" {
		return
	}
	configMap := decode[corev1.ConfigMap](s)
	if byName {
		s.checkDefinitionName(&configMap)
	}
	_, secrets := secretdef.From(&configMap)
	_, keys := stekdef.From(&configMap)
	if text, present := configMap.Data[string(ssmdef.Item)]; present && configMap.Namespace == "" {
		// It may be applied in the namespace that its objects name.
		objects, _ := manifestfile.Parse("", []byte(text))
		for _, obj := range objects {
			configMap.Namespace = cmp.Or(configMap.Namespace, obj.GetNamespace())
		}
	}
	_, objects := ssmdef.From(&configMap, allowed)

	for _, result := range []struct {
		item definition.Item
		err  error
	}{{secretdef.Item, secrets}, {stekdef.Item, keys}, {ssmdef.Item, objects}} {
		if _, absent := result.item.In(&configMap); absent != nil || result.err == nil {
			continue
		}
		at := path{"data", string(result.item)}
		f := s.report(Error, at, "%s", result.err)
		if m := lineInItem.FindStringSubmatch(f.Message); m != nil && s.IsBlock(at...) {
			line, _ := strconv.Atoi(m[1]) // they are digits
			f.Line, f.Message = f.Line+line, f.Message[len(m[0]):]
		}
	}
}

// checkDefinitionName warns of a ConfigMap that is named like a definition and is passed over, as with a misspelt item.
func (s subject) checkDefinitionName(configMap *corev1.ConfigMap) {
	for _, selector := range []definition.Selector{{Suffix: secretdef.Suffix, Item: secretdef.Item}, {Suffix: ssmdef.Suffix, Item: ssmdef.Item}} {
		if selector.FitsName(configMap.Name) && !selector.SelectsByName(configMap) {
			s.report(Warning, path{"metadata", "name"}, "ends in %s, but there is no item %s; add it if this is meant to be a definition", selector.Suffix, selector.Item)
		}
	}
}

package apply

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const replicas = "/spec/replicas"

// Ignore is spec.driftIgnore, ready for use.
type Ignore []ignoreRule

type ignoreRule struct {
	paths []string
	tests []func(Object) bool
}

// CompileIgnore checks and prepares spec.driftIgnore.
func CompileIgnore(rules []api.DriftIgnore) (Ignore, error) {
	compiled := make(Ignore, len(rules))
	for i, rule := range rules {
		compiled[i].paths = rule.Paths
		if rule.Target == nil {
			continue
		}
		var err error
		if compiled[i].tests, err = compileSelector(*rule.Target); err != nil {
			return nil, fmt.Errorf("spec.driftIgnore[%d].target.%w", i, err)
		}
	}
	return compiled, nil
}

func compileSelector(s api.Selector) (tests []func(Object) bool, _ error) {
	for _, f := range []struct {
		name, pattern string
		of            func(Object) string
	}{
		{"group", s.Group, func(o Object) string { return o.GroupVersionKind().Group }},
		{"version", s.Version, func(o Object) string { return o.GroupVersionKind().Version }},
		{"kind", s.Kind, Object.GetKind}, {"name", s.Name, Object.GetName}, {"namespace", s.Namespace, Object.GetNamespace},
	} {
		pattern, err := regexp.Compile("^(?:" + f.pattern + ")$")
		if err != nil {
			return nil, fmt.Errorf("%s is not a regular expression: %w", f.name, err)
		}
		tests = append(tests, func(o Object) bool { return f.pattern == "" || pattern.MatchString(f.of(o)) })
	}
	for _, f := range []struct {
		name, text string
		of         func(Object) map[string]string
	}{
		{"labelSelector", s.LabelSelector, Object.GetLabels}, {"annotationSelector", s.AnnotationSelector, Object.GetAnnotations},
	} {
		selector, err := labels.Parse(f.text)
		if err != nil {
			return nil, fmt.Errorf("%s is not a selector: %w", f.name, err)
		}
		tests = append(tests, func(o Object) bool { return selector.Matches(labels.Set(f.of(o))) })
	}
	return tests, nil
}

func (rules Ignore) paths(obj Object) []string {
	var paths []string
	for _, rule := range rules {
		if !slices.ContainsFunc(rule.tests, func(test func(Object) bool) bool { return !test(obj) }) {
			paths = append(paths, rule.paths...)
		}
	}
	return paths
}

// othersFields returns the pointers to the fields that the chart sets, but that
// are somebody else's to fill.
func othersFields(desired, live Object) []string {
	var paths []string
	switch kind := desired.GroupVersionKind().GroupKind(); {
	case kind.Group == "rbac.authorization.k8s.io" && desired.Object["aggregationRule"] != nil:
		paths = append(paths, "/rules")
	case kind == health.Job:
		// One that is shipped suspended is for a person or a queue to start.
		if valueAt(desired.Object, "/spec/suspend") == true {
			paths = append(paths, "/spec/suspend")
		}
		if valueAt(desired.Object, "/spec/parallelism") == int64(0) {
			paths = append(paths, "/spec/parallelism")
		}
	case kind == kube.SecretKind:
		data, _ := desired.Object["data"].(map[string]any)
		for key, value := range data {
			if path := "/data/" + escaper.Replace(key); value == "" && valueAt(live.Object, path) != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// unchangedAt reports whether the chart's own value at a pointer is what it was.
func unchangedAt(originals []Object, desired Object, pointer string) bool {
	return !slices.ContainsFunc(originals, func(o Object) bool {
		return !reflect.DeepEqual(valueAt(o.Object, pointer), valueAt(desired.Object, pointer))
	})
}

// autoscaled reports whether an autoscaler sets an object's replicas: one of
// the given manifest's, or one that is not this release's.
func (a *Applier) autoscaled(ctx context.Context, obj Object, manifest []Object) (bool, error) {
	for _, o := range manifest {
		if o.GetKind() == "HorizontalPodAutoscaler" && o.GetNamespace() == obj.GetNamespace() &&
			valueAt(o.Object, "/spec/scaleTargetRef/kind") == obj.GetKind() && valueAt(o.Object, "/spec/scaleTargetRef/name") == obj.GetName() {
			return true, nil
		}
	}
	var scalers autoscalingv2.HorizontalPodAutoscalerList
	if err := a.Target.List(ctx, &scalers, client.InNamespace(obj.GetNamespace())); err != nil {
		return false, fmt.Errorf("list the autoscalers beside %s: %w", kube.RefOf(obj), err)
	}
	return slices.ContainsFunc(scalers.Items, func(h autoscalingv2.HorizontalPodAutoscaler) bool {
		// One that a controller made from an object of the release may have copied its annotations.
		own := h.Annotations[annotationNamespace]+"/"+h.Annotations[annotationName] == a.self() && len(h.OwnerReferences) == 0
		return !own && h.Spec.ScaleTargetRef.Kind == obj.GetKind() && h.Spec.ScaleTargetRef.Name == obj.GetName()
	}), nil
}

package kube

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// ParseVersion reads a version of Kubernetes as people write it, such as 1.38, v1.38.2 or 1.38.x.
func ParseVersion(text string) (version.Info, error) {
	v, err := utilversion.ParseGeneric(text)
	if err != nil || v.Major() != 1 {
		return version.Info{}, fmt.Errorf("%q is no version of Kubernetes; write it as 1.38", text)
	}
	return version.Info{Major: "1", Minor: fmt.Sprint(v.Minor()), GitVersion: fmt.Sprintf("v1.%d.%d", v.Minor(), v.Patch())}, nil
}

// Removal says from which minor version of Kubernetes 1 a kind is served no more.
type Removal struct {
	Minor int
	// Replacement is the kind to use instead. It is empty if none is named.
	Replacement schema.GroupVersionKind
}

// forgotten are the removals that client-go cannot tell of, because it does not have these types.
var forgotten = map[string]int{
	"extensions/v1beta1/PodSecurityPolicy": 16, "policy/v1beta1/PodSecurityPolicy": 25,
	"apiextensions.k8s.io/v1beta1/CustomResourceDefinition": 22, "apiregistration.k8s.io/v1beta1/APIService": 22,
	"autoscaling/v2beta1/HorizontalPodAutoscaler": 25, "autoscaling/v2beta2/HorizontalPodAutoscaler": 26,
}

func nameOf(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

// RemovedBy reports whether a version of Kubernetes no longer serves a built-in kind.
// It goes by the schedule that Kubernetes publishes in its API types.
func RemovedBy(kind schema.GroupVersionKind, target version.Info) (Removal, bool) {
	r := Removal{Minor: forgotten[nameOf(kind)]}
	obj, _ := clientgoscheme.Scheme.New(kind) // a custom kind has no schedule
	if scheduled, ok := obj.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		_, r.Minor = scheduled.APILifecycleRemoved()
	}
	if replaced, ok := obj.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		r.Replacement = replaced.APILifecycleReplacement()
	}
	v, err := utilversion.ParseGeneric(target.GitVersion)
	return r, err == nil && r.Minor > 0 && uint(r.Minor) <= v.Minor()
}

// After returns the names that a chart would be shown once the cluster runs a later version.
func (s *Served) After(target version.Info) []string {
	var names []string
	emptied := map[string]bool{}
	for _, name := range s.Names {
		i := strings.LastIndex(name, "/")
		if i < 0 {
			names = append(names, name)
			continue
		}
		// For a name without a kind, this gives one that nobody knows.
		groupVersion := name[:i]
		removal, removed := RemovedBy(schema.FromAPIVersionAndKind(groupVersion, name[i+1:]), target)
		if all, met := emptied[groupVersion]; all || !met {
			emptied[groupVersion] = removed
		}
		if !removed {
			names = append(names, name)
		} else if _, goneToo := RemovedBy(removal.Replacement, target); !removal.Replacement.Empty() && !goneToo {
			names = append(names, removal.Replacement.GroupVersion().String(), nameOf(removal.Replacement))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return emptied[name] }))))
}

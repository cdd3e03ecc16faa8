package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

var (
	openvoxKinds = []string{
		v1alpha1.KindConfig, v1alpha1.KindCertificateAuthority, v1alpha1.KindDatabase, v1alpha1.KindNodeClassifier,
		v1alpha1.KindSigningPolicy, v1alpha1.KindReportProcessor, openvox.KindServer,
	}
	coreKinds = []string{openvox.KindSecret, openvox.KindConfigMap}
)

type key struct {
	namespace string
	openvox.Ref
}

// fileSet stands in for a cluster that holds the objects of some files.
type fileSet struct {
	byKey  map[key]manifestfile.Object
	byKind map[string][]*unstructured.Unstructured
}

func newFileSet(objects []manifestfile.Object, namespace string) (*fileSet, error) {
	s := &fileSet{byKey: map[key]manifestfile.Object{}, byKind: map[string][]*unstructured.Unstructured{}}
	for _, obj := range objects {
		wanted, err := relevant(obj)
		if err != nil {
			return nil, err
		}
		if !wanted {
			continue
		}
		own, _, err := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "namespace")
		if _, isText := own.(string); err != nil || (own != nil && !isText) {
			return nil, fmt.Errorf("%s: %s: metadata.namespace: must be text; put it in quotes", obj.Source, obj.GetKind())
		}
		at := key{cmp.Or(obj.GetNamespace(), namespace), openvox.Ref{Kind: obj.GetKind(), Name: obj.GetName()}}
		// Both names become parts of file paths.
		if len(validation.IsDNS1123Subdomain(at.Name)) > 0 {
			return nil, fmt.Errorf("%s: %s: metadata.name: use text of lower-case letters, digits, hyphens and dots", obj.Source, at.Ref)
		}
		if len(validation.IsDNS1123Label(at.namespace)) > 0 {
			return nil, fmt.Errorf("%s: %s: metadata.namespace: is %.100q; use lower-case letters, digits and hyphens", obj.Source, at.Ref, at.namespace)
		}
		if earlier, twice := s.byKey[at]; twice {
			return nil, fmt.Errorf("%s: %s is also defined at %s; leave one out", obj.Source, at.Ref, earlier.Source)
		}
		obj.SetNamespace(at.namespace)
		if target, attaches := openvox.AttachedTo(obj.Unstructured); attaches && target.Name == "" {
			return nil, fmt.Errorf("%s: %s: %s: is required; name a %s", obj.Source, at.Ref, openvox.AttachmentField(at.Kind), target.Kind)
		}
		s.byKey[at] = obj
		s.byKind[at.Kind] = append(s.byKind[at.Kind], obj.Unstructured)
	}
	return s, nil
}

// relevant says whether a render may read obj. A near miss is an error, as it
// is to a cluster: skipping it would hide a policy from the review.
func relevant(obj manifestfile.Object) (bool, error) {
	if obj.GetAPIVersion() == "v1" {
		return slices.Contains(coreKinds, obj.GetKind()), nil
	}
	known := slices.IndexFunc(openvoxKinds, func(kind string) bool {
		return strings.HasPrefix(strings.ToLower(obj.GetKind()), strings.ToLower(strings.TrimSuffix(kind, "y")))
	})
	if known < 0 || !strings.Contains(strings.ToLower(obj.GetAPIVersion()), "openvox") {
		return false, nil
	}
	if obj.GetAPIVersion() != v1alpha1.GroupVersion.String() || obj.GetKind() != openvoxKinds[known] {
		return false, fmt.Errorf("%s: write apiVersion: %s and kind: %s", obj.Source, v1alpha1.GroupVersion, openvoxKinds[known])
	}
	return true, nil
}

func (s *fileSet) ofKind(kind string) []*unstructured.Unstructured { return s.byKind[kind] }

func (s *fileSet) Get(_ context.Context, namespace string, ref openvox.Ref) (*unstructured.Unstructured, error) {
	return s.byKey[key{namespace, ref}].Unstructured, nil
}

func (s *fileSet) List(_ context.Context, namespace, kind, _, _ string) ([]*unstructured.Unstructured, error) {
	return slices.DeleteFunc(slices.Clone(s.ofKind(kind)), func(obj *unstructured.Unstructured) bool {
		return obj.GetNamespace() != namespace
	}), nil
}

// source says where an object is defined.
func (s *fileSet) source(namespace string, ref openvox.Ref) string {
	return cmp.Or(s.byKey[key{namespace, ref}].Source, "the command line")
}

// namespaceOf returns a namespace that holds such an object, or "".
func (s *fileSet) namespaceOf(ref openvox.Ref) string {
	for _, obj := range s.ofKind(ref.Kind) {
		if obj.GetName() == ref.Name {
			return obj.GetNamespace()
		}
	}
	return ""
}

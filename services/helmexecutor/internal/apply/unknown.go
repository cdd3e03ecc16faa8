package apply

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// UnknownFields judges the custom resources whose CRDs the plan brings, by the
// server's own code: until a CRD is written, the server has an older one or none.
// Each such object has an entry, with the paths that would be dropped outside its metadata.
func (p *Plan) UnknownFields(hooks []Object) map[kube.Ref][]string {
	objects := slices.Clone(hooks)
	for _, c := range slices.Concat(p.crds, p.changes) {
		objects = append(objects, c.desired)
	}
	crds := map[schema.GroupVersionKind]Object{}
	for _, obj := range objects {
		for kind := range kube.KindsOf([]Object{obj}) {
			crds[kind] = obj
		}
	}
	schemas, unknown := map[schema.GroupVersionKind]*structural.Structural{}, map[kube.Ref][]string{}
	for _, obj := range objects {
		kind := obj.GroupVersionKind()
		if _, read := schemas[kind]; !read && crds[kind] != nil {
			schemas[kind] = schemaOf(crds[kind], kind.Version)
		}
		if s := schemas[kind]; s != nil {
			unknown[kube.RefOrPattern(obj)] = pruning.PruneWithOptions(obj.DeepCopy().Object, s, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		}
	}
	return unknown
}

// schemaOf returns nil for a CRD that drops no field, and for a faulty one, which is the server's to refuse.
func schemaOf(obj Object, version string) *structural.Structural {
	var crd apiextensionsv1.CustomResourceDefinition
	if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd) != nil || crd.Spec.PreserveUnknownFields {
		return nil
	}
	for _, v := range crd.Spec.Versions {
		if v.Name != version || v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			continue
		}
		var props apiextensions.JSONSchemaProps
		if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, &props, nil) != nil {
			return nil
		}
		s, _ := structural.NewStructural(&props)
		return s
	}
	return nil
}

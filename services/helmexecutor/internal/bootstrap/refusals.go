package bootstrap

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// refuseManaged fails if a service config would undo a new revision of the release.
func refuseManaged(ctx context.Context, c *kube.Client, ref api.ReleaseReference) error {
	var list api.ShturvalServiceConfigList
	if err := c.List(ctx, &list); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil // the CRDs are yet to come
	} else if err != nil {
		return fmt.Errorf("list the service configs: %w", err)
	}
	for _, ssc := range list.Items {
		if serviceconfig.WantedRelease(&ssc) != ref || serviceconfig.BeingRemoved(&ssc) {
			continue
		}
		if manual, err := state.Manual(ctx, c, &ssc); err != nil {
			return err
		} else if !manual {
			return fmt.Errorf("the service config %s manages it, and would undo this; change it there, or set its mode to manual first", ssc.Name)
		}
	}
	return nil
}

// refuseOlderCRDs fails if the cluster's CRDs know a field that a manifest's lack, since the server would drop it from every object.
func refuseOlderCRDs(ctx context.Context, c *kube.Client, manifest string) error {
	objects, err := kube.Decode(manifest)
	if err != nil {
		return err
	}
	for _, ours := range objects {
		if ours.GroupVersionKind().GroupKind() != kube.CRDKind {
			continue
		}
		live, err := c.Read(ctx, kube.RefOf(ours))
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		if lost := lostFields(schemas(live), schemas(ours), ""); lost != nil {
			return fmt.Errorf("the cluster's CRD %s has %s, which this wheelhouse would remove from every object; "+
				"use a newer wheelhouse or, for the CRDs of OpenVox's operator, pass --openvox-crds=false", ours.GetName(), kube.JoinFirstFew(lost, ", "))
		}
	}
	return nil
}

// schemas has each version of a CRD as a property.
func schemas(obj *unstructured.Unstructured) apiextensions.JSONSchemaProps {
	var crd apiextensions.CustomResourceDefinition
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd) // it is the server's, or generated
	versions := map[string]apiextensions.JSONSchemaProps{}
	for _, v := range crd.Spec.Versions {
		versions[v.Name] = *v.Schema.OpenAPIV3Schema // apiextensions.k8s.io/v1 requires it
	}
	return apiextensions.JSONSchemaProps{Properties: versions}
}

// lostFields returns the paths that one schema has and the next lacks.
func lostFields(was, next apiextensions.JSONSchemaProps, prefix string) (lost []string) {
	element := func(s apiextensions.JSONSchemaProps) *apiextensions.JSONSchemaProps {
		if s.Items != nil {
			return s.Items.Schema
		}
		return ptr.Deref(s.AdditionalProperties, apiextensions.JSONSchemaPropsOrBool{}).Schema
	}
	if inner := element(was); inner != nil {
		return lostFields(*inner, ptr.Deref(element(next), apiextensions.JSONSchemaProps{}), prefix)
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if field, kept := next.Properties[name]; kept {
			lost = append(lost, lostFields(was.Properties[name], field, prefix+name+".")...)
		} else {
			lost = append(lost, prefix+name)
		}
	}
	return lost
}

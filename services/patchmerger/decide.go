package patchmerger

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// labelClass copies the class to its label, and reports whether that changed
// anything. A label that somebody else set is not removed.
func labelClass(ssc *api.ShturvalServiceConfig) bool {
	class, label := ssc.Spec.ServiceClass, ssc.Labels[api.LabelClass]
	switch {
	case class == label:
		return false
	case class != "":
		metav1.SetMetaDataLabel(&ssc.ObjectMeta, api.LabelClass, class)
		return true
	case label == ssc.Status.AppliedServiceClass:
		delete(ssc.Labels, api.LabelClass)
		return true
	}
	return false
}

// linkPatch gives a patch its label and its owner, and reports whether that
// changed anything. ssc is nil when the target does not exist.
func linkPatch(patch *api.ShturvalServicePatch, ssc *api.ShturvalServiceConfig) bool {
	before := patch.ObjectMeta.DeepCopy()
	target := patch.Spec.ShturvalServiceConfigName
	// The reference to a target that is going, or gone, is the garbage collector's business.
	adopt := ssc != nil && ssc.DeletionTimestamp == nil
	patch.OwnerReferences = slices.DeleteFunc(patch.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == api.KindServiceConfig && (owner.Name != target || adopt && owner.UID != ssc.UID)
	})
	if adopt && !slices.ContainsFunc(patch.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == ssc.UID }) {
		patch.OwnerReferences = append(patch.OwnerReferences, metav1.OwnerReference{
			APIVersion: api.GroupVersion.String(), Kind: api.KindServiceConfig, Name: ssc.Name, UID: ssc.UID,
		})
	}
	metav1.SetMetaDataLabel(&patch.ObjectMeta, api.LabelServiceConfig, labelValue(target))
	return !equality.Semantic.DeepEqual(before, &patch.ObjectMeta)
}

// labelValue is the name itself, unless it cannot be a label's value.
func labelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	sum := digest.Of(name)
	short := name[:min(len(name), validation.LabelValueMaxLength-len(sum)-1)] + "-" + sum
	if len(validation.IsValidLabelValue(short)) == 0 {
		return short
	}
	return sum
}

// describePatch sets a patch's status. current says whether the target's merge
// holds all its patches as they are now.
func describePatch(patch *api.ShturvalServicePatch, ssc *api.ShturvalServiceConfig, current bool) {
	set := func(kind string, holds bool, reason, message string) {
		kube.SetCondition(&patch.Status.Conditions, patch.Generation, kind, kube.StatusOf(holds), reason, message)
	}
	target := patch.Spec.ShturvalServiceConfigName
	unchanged := patch.Status.ObservedGeneration == patch.Generation
	patch.Status.ObservedGeneration = patch.Generation
	if ssc == nil {
		set(api.ConditionAccepted, false, api.ReasonSSCNotFound,
			fmt.Sprintf("There is no service config %q; create it, or correct spec.shturvalServiceConfigName", target))
		set(api.ConditionApplied, false, api.ReasonNotAppliedYet, "The patch applies once its target exists")
		return
	}

	set(api.ConditionAccepted, true, api.ReasonAccepted, "The patch belongs to service config "+target)
	// A merge that is held up by another patch still holds this one, if it has not changed.
	still := unchanged && meta.IsStatusConditionTrue(patch.Status.Conditions, api.ConditionApplied)
	failure := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionPatch)
	switch {
	case (current || still) && slices.Contains(ssc.Status.AppliedPatches, patch.Name):
		set(api.ConditionApplied, true, api.ReasonApplied, "Merged into service config "+target)
	case ssc.DeletionTimestamp != nil:
		set(api.ConditionApplied, false, api.ReasonNotAppliedYet, "Service config "+target+" is being deleted, and takes no new input")
	case failure != nil && failure.Status == metav1.ConditionFalse:
		set(api.ConditionApplied, false, api.ReasonNotAppliedYet, "Service config "+target+" cannot be merged: "+failure.Message)
	default:
		set(api.ConditionApplied, false, api.ReasonNotAppliedYet, "Service config "+target+" has not merged the patch yet")
	}
}

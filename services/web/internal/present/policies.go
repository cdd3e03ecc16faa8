package present

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

// Notifier describes a Notifier. Its receiver's address is in a Secret, and stays there.
func Notifier(n *v1alpha1.Notifier) *webv1.Item {
	var f facts
	var events []string
	for _, event := range n.Spec.Events {
		events = append(events, string(event))
	}
	f.add("Type", string(n.Spec.Type))
	f.add("Tells of", cmp.Or(strings.Join(events, ", "), "everything"))
	f.add("Selects", selects(n.Spec.Selector))
	f.addAt("Last sent", "", n.Status.LastSentTime)
	return itemOf(n, meta.FindStatusCondition(n.Status.Conditions, api.ConditionReady), f)
}

func selects(selector *metav1.LabelSelector) string {
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return "all releases"
	}
	return metav1.FormatLabelSelector(selector)
}

// ChangeWindow describes a window as its status has it.
func ChangeWindow(w *v1alpha1.ChangeWindow) *webv1.Item {
	var f facts
	spec, status := &w.Spec, &w.Status
	when := spec.From + " until " + spec.Until
	if spec.Schedule != "" {
		when = spec.Schedule + " for " + string(spec.Duration)
	}
	f.add("Action", string(spec.Action))
	f.add("When", fmt.Sprintf("%s (%s)", when, cmp.Or(spec.TimeZone, "UTC")))
	if status.Active {
		f.addAt("Ends", "", status.Until)
	} else {
		f.addAt("Begins", "", status.Until)
	}
	f.add("Selects", fmt.Sprintf("%s (%d)", selects(spec.Selector), status.Releases))
	item := itemOf(w, meta.FindStatusCondition(status.Conditions, api.ConditionReady), f)
	// It holds changes back while it denies and is active, or allows and is not.
	if item.Standing == webv1.Standing_STANDING_READY && status.Active == (spec.Action == v1alpha1.WindowDeny) {
		item.Standing = webv1.Standing_STANDING_WAITING
	}
	return item
}

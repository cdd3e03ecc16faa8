// Package notify speaks to the services that a Notifier can tell, and checks a Notifier's spec and Secret.
//
// Text from the cluster reaches a receiver as text, never as markup or a mention.
// No error holds a receiver's token, or the path or query of a chat's address.
package notify

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// The resource and the kind of Notifiers.
var (
	Resource         = v1alpha1.GroupVersion.WithResource("notifiers")
	GroupVersionKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindNotifier)
)

// LabelLedger names, on a ConfigMap, the Notifier whose messages it remembers.
const LabelLedger = "wheelhouse.dev/notifier"

// RepairEvents is the field selector of the Events by which the executor reports a repair.
// They are in the namespace default, as are all about a cluster-scoped object.
const RepairEvents = "reason=DriftRepaired,involvedObject.kind=" + api.KindServiceConfig

// LookInterval is the least time between two readings of the cluster, each of which lists all releases.
func LookInterval(releases int) time.Duration { return time.Duration(releases) * 3 * time.Millisecond }

const defaultFor = 30 * time.Second

var telegramChannel = regexp.MustCompile(`^(-?\d+|@\w+)(?::(\d{1,15}))?$`)

// Spec is a Notifier's spec, ready for use.
type Spec struct {
	Type     v1alpha1.NotifierType
	Selector labels.Selector
	For      time.Duration

	events  []v1alpha1.NotifierEvent
	channel string
}

// FieldError is a mistake in one field of a Notifier's spec.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return "spec." + e.Field + ": " + e.Problem }

// ParseSpec checks what the CRD's schema cannot. Its error is a *FieldError.
func ParseSpec(spec v1alpha1.NotifierSpec) (s Spec, err error) {
	s = Spec{Type: spec.Type, Selector: labels.Everything(), For: defaultFor, events: spec.Events, channel: strings.TrimSpace(spec.Channel)}
	if spec.Selector != nil {
		if s.Selector, err = metav1.LabelSelectorAsSelector(spec.Selector); err != nil {
			return s, &FieldError{"selector", err.Error()}
		}
	}
	if spec.For != "" {
		if s.For, err = time.ParseDuration(string(spec.For)); err != nil {
			return s, &FieldError{"for", "write it as 30s, 5m or 1h"}
		}
	}
	switch telegram := spec.Type == v1alpha1.NotifierTelegram; {
	case telegram && !telegramChannel.MatchString(s.channel):
		return s, &FieldError{"channel", `name the chat as "-100123", "-100123:TOPIC" or "@name"`}
	case !telegram && s.channel != "":
		return s, &FieldError{"channel", "only telegram has one; remove it, since the Secret's url says where messages go"}
	}
	return s, nil
}

// SetsCommitStatuses reports whether the receiver is a Git server.
func (s Spec) SetsCommitStatuses() bool { return apiPaths[s.Type] != "" }

// Alerts reports whether the receiver holds alerts, which fire for as long as a state lasts.
func (s Spec) Alerts() bool { return s.Type == v1alpha1.NotifierAlertmanager }

// Wants reports whether an event is to be told.
func (s Spec) Wants(event v1alpha1.NotifierEvent) bool {
	if s.SetsCommitStatuses() || s.Alerts() && (event == v1alpha1.EventUpgraded || event == v1alpha1.EventDriftRepaired) {
		return false
	}
	return len(s.events) == 0 || slices.Contains(s.events, event)
}

// List returns the cluster's Notifiers. Without their CRD there are none.
func List(ctx context.Context, c *kube.Client) ([]v1alpha1.Notifier, error) {
	var list v1alpha1.NotifierList
	if err := c.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("list the Notifiers: %w", err)
	}
	return list.Items, nil
}

// Failure says why a Notifier is not ready, or is "".
func Failure(n *v1alpha1.Notifier) string {
	if c := meta.FindStatusCondition(n.Status.Conditions, api.ConditionReady); c != nil && c.Status == metav1.ConditionFalse {
		return fmt.Sprintf("Notifier %s is failing (%s): %s", n.Name, c.Reason, c.Message)
	}
	return ""
}

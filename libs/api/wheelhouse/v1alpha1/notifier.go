package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func init() { kinds = append(kinds, &Notifier{}, &NotifierList{}) }

const (
	// KindNotifier is the kind of a Notifier.
	KindNotifier = "Notifier"
	// AnnotationSample makes a Notifier send a sample, each time that its value changes.
	AnnotationSample = "wheelhouse.dev/send-sample"
)

// Reasons of a Notifier's condition Ready, when it does not hold.
const (
	ReasonInvalidNotifier  = "InvalidNotifier"
	ReasonInvalidReceiver  = "InvalidReceiver"
	ReasonDeliveryFailed   = "DeliveryFailed"
	ReasonNoMatchingSource = "NoMatchingSource"
	ReasonLedgerFailed     = "LedgerFailed"
)

// NotifierType is the service that receives the messages.
// +kubebuilder:validation:Enum=slack;teams;telegram;alertmanager;webhook;github;gitlab;gitea
type NotifierType string

// The types. The last three set commit statuses.
const (
	NotifierSlack        NotifierType = "slack"
	NotifierTeams        NotifierType = "teams"
	NotifierTelegram     NotifierType = "telegram"
	NotifierAlertmanager NotifierType = "alertmanager"
	NotifierWebhook      NotifierType = "webhook"
	NotifierGitHub       NotifierType = "github"
	NotifierGitLab       NotifierType = "gitlab"
	NotifierGitea        NotifierType = "gitea"
)

// NotifierEvent is a change of state that can be told.
// +kubebuilder:validation:Enum=failed;unhealthy;recovered;upgraded;rolledBack;waitingApproval;driftRepaired;sourceFailed
type NotifierEvent string

// The events.
const (
	EventFailed          NotifierEvent = "failed"
	EventUnhealthy       NotifierEvent = "unhealthy"
	EventRecovered       NotifierEvent = "recovered"
	EventUpgraded        NotifierEvent = "upgraded"
	EventRolledBack      NotifierEvent = "rolledBack"
	EventWaitingApproval NotifierEvent = "waitingApproval"
	EventDriftRepaired   NotifierEvent = "driftRepaired"
	EventSourceFailed    NotifierEvent = "sourceFailed"
)

// Notifier tells a chat, an Alertmanager, a webhook or a Git server when releases and Sources change state.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name is a label's value, so it may have 63 characters at most"
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Last sent,type=date,JSONPath=`.status.lastSentTime`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Notifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Who is told, and of what.
	Spec NotifierSpec `json:"spec"`
	// Whether the messages arrive.
	Status NotifierStatus `json:"status,omitempty,omitzero"`
}

// NotifierSpec says who is told, and of what.
type NotifierSpec struct {
	// The service that receives the messages.
	Type NotifierType `json:"type"`
	// A Secret with the receiver's url, and its token if it needs one. It may have ca.crt.
	SecretRef v1beta2.SecretReference `json:"secretRef"`
	// For telegram: the chat, as ID, ID:TOPIC or @name.
	// +kubebuilder:validation:MaxLength=128
	Channel string `json:"channel,omitempty"`
	// Picks service configs and Sources by their labels. The default is all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// What is told. The default is everything.
	// +kubebuilder:validation:MaxItems=32
	Events []NotifierEvent `json:"events,omitempty"`
	// How long trouble must last before it is told. The default is 30s.
	For v1beta2.Duration `json:"for,omitempty"`
}

// NotifierStatus is the state of a Notifier. What has been told is kept apart from it, in a ConfigMap.
type NotifierStatus struct {
	// The generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready holds unless the Secret is wrong or the last delivery failed.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// When the receiver last took a message.
	LastSentTime *metav1.Time `json:"lastSentTime,omitempty"`
	// What became of the last sample that was asked for.
	Sample *NotifierSample `json:"sample,omitempty"`
}

// NotifierSample is the outcome of `wheelhouse notify test`.
type NotifierSample struct {
	// The value of the annotation wheelhouse.dev/send-sample that this answers.
	Request string `json:"request"`
	// Why the sample did not arrive, if it did not.
	Error string `json:"error,omitempty"`
}

// NotifierList is a list of Notifiers.
//
// +kubebuilder:object:root=true
type NotifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Notifier `json:"items"`
}

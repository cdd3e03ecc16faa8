package notify

import (
	"regexp"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const alertsPath = "/api/v2/alerts"

// alertKinds have names that the rules in deploy/monitoring do not use, so that both can be routed apart.
var alertKinds = map[v1alpha1.NotifierEvent]struct{ name, severity string }{
	v1alpha1.EventUnhealthy:       {"WheelhouseUnhealthy", "critical"},
	v1alpha1.EventFailed:          {"WheelhouseFailed", "warning"},
	v1alpha1.EventRolledBack:      {"WheelhouseRolledBack", "warning"},
	v1alpha1.EventSourceFailed:    {"WheelhouseSourceFailed", "warning"},
	v1alpha1.EventWaitingApproval: {"WheelhouseWaitingApproval", "info"},
	EventSample:                   {"WheelhouseTest", "info"},
}

type alert struct {
	// Labels are the alert's identity, so they hold nothing that changes while the trouble lasts.
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

// chatMarkup begins a mention or a link in Slack, to which Alertmanager passes an annotation on as it is.
var chatMarkup = regexp.MustCompile(`<([!@#]|[\w+.-]+:)`)

func (r *Receiver) alerts(messages []Message) request {
	alerts := make([]alert, len(messages))
	for i, m := range messages {
		kind, subject := alertKinds[m.Event], string(m.Kind)
		if m.Kind == OfRelease {
			subject = "ssc" // as in the metrics
		}
		alerts[i] = alert{
			Labels:      map[string]string{"alertname": kind.name, "severity": kind.severity, "cluster": m.Cluster, subject: m.Name},
			Annotations: map[string]string{"summary": m.title(), "description": chatMarkup.ReplaceAllString(strings.Join(m.lines(), "\n"), "< $1")},
			StartsAt:    m.Time.UTC(), EndsAt: m.Ends.UTC(), GeneratorURL: m.Link,
		}
		if m.Namespace != "" {
			alerts[i].Labels["target_namespace"] = m.Namespace
		}
	}
	to := *r.address
	to.Path, to.RawPath = strings.TrimSuffix(strings.TrimRight(to.Path, "/"), alertsPath)+alertsPath, ""
	post := newRequest(&to, alerts)
	if r.token != "" {
		post.header.Set("Authorization", "Bearer "+r.token)
	}
	return post
}

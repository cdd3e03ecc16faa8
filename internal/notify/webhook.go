package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// cloudEvent is a CloudEvent in structured mode, so that the signature covers its attributes too.
type cloudEvent struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`
	Data        eventData `json:"data"`
}

// maxAffected keeps an event within the 64 KiB that CloudEvents asks every receiver to take.
const maxAffected = 100

type eventData struct {
	Message
	// MoreAffected counts the releases that Affected leaves out.
	MoreAffected int `json:"moreAffected,omitempty"`
}

// signingKey reads a secret as the Standard Webhooks libraries write it. Any other token is the key itself.
func signingKey(token string) ([]byte, error) {
	encoded, standard := strings.CutPrefix(token, "whsec_")
	if !standard {
		return []byte(token), nil
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) == 0 {
		return nil, errors.New("its token begins with whsec_, and the rest is not base64")
	}
	return key, nil
}

func (r *Receiver) cloudEvent(m Message, now time.Time) request {
	event := m.Event
	if event == v1alpha1.EventSourceFailed {
		event = v1alpha1.EventFailed // the type names the kind already
	}
	data := eventData{Message: m}
	if len(m.Affected) > maxAffected {
		data.Affected, data.MoreAffected = m.Affected[:maxAffected], len(m.Affected)-maxAffected
	}
	post := newRequest(r.address, cloudEvent{
		SpecVersion: "1.0", ID: m.ID, Source: "/wheelhouse/" + url.PathEscape(m.Cluster), Type: "dev.wheelhouse." + string(m.Kind) + "." + string(event),
		Subject: m.Name, Time: m.Time.UTC(), ContentType: "application/json", Data: data,
	})
	// Each attempt has its own timestamp, since a receiver refuses an old one as a replay.
	timestamp := strconv.FormatInt(now.Unix(), 10)
	post.header.Set("Content-Type", "application/cloudevents+json")
	post.header.Set("Webhook-Id", m.ID)
	post.header.Set("Webhook-Timestamp", timestamp)
	if r.signingKey != nil {
		mac := hmac.New(sha256.New, r.signingKey)
		mac.Write([]byte(m.ID + "." + timestamp + "."))
		mac.Write(post.body)
		post.header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return post
}

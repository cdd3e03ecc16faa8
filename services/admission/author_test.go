package admission

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestRequestNote(t *testing.T) {
	carrying := func(user string, keys ...string) *api.ShturvalServiceConfig {
		ssc := &api.ShturvalServiceConfig{}
		ssc.Annotations = map[string]string{}
		for _, key := range keys {
			ssc.Annotations[key] = "1"
		}
		if user != "" {
			ssc.Annotations[serviceconfig.AnnotationRequestedBy] = serviceconfig.RequestStamp(ssc) + " " + user
		}
		return ssc
	}
	const suspend, rollback, abort = api.AnnotationSuspend, api.AnnotationRollback, api.AnnotationAbort
	for name, tt := range map[string]struct {
		old, now *api.ShturvalServiceConfig
		want     string
	}{
		"a request":                   {carrying(""), carrying("", suspend), "writer"},
		"a request in another's name": {carrying(""), carrying("pipeline", abort), "writer"},
		"one in place of another":     {carrying("on-call", suspend), carrying("", rollback), "writer"},
		"the note is edited":          {carrying("on-call", suspend), carrying("pipeline", suspend), "on-call"},
		"the note is dropped":         {carrying("on-call", suspend), carrying("", suspend), "on-call"},
		"one of two ends":             {carrying("on-call", abort, rollback), carrying("", rollback), "on-call"},
		"one of two unseen ends":      {carrying("", abort, rollback), carrying("pipeline", rollback), ""},
		"the last ends":               {carrying("on-call", suspend), carrying("on-call"), ""},
	} {
		tt.now.Annotations[serviceconfig.AnnotationRequestedBy] = requestNote(tt.old, tt.now, "writer")
		if got := serviceconfig.RequestedBy(tt.now, suspend); got != tt.want {
			t.Errorf("%s: the user is %q, want %q", name, got, tt.want)
		}
	}
}

package apply

import (
	"reflect"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Fingerprint sums up the objects as Apply has left them, from the answers that it got anyway.
// Objects that still have this fingerprint have not drifted.
//
// It is empty where they could drift with no write to any of them: a field that was left to others
// may cease to be, and an API that is not Kubernetes' own and stable may change under its objects.
func (p *Plan) Fingerprint() string {
	if len(p.Ignore) > 0 {
		return ""
	}
	stamps := make([]storage.Stamp, len(p.changes))
	for i, c := range p.changes {
		applied, _ := p.applied.Load(c)
		live, _ := applied.(Object)
		if live == nil || !kube.BuiltIn(c.ref.Group) || strings.Contains(c.ref.Version, "alpha") || strings.Contains(c.ref.Version, "beta") {
			return ""
		}
		if wanted := valueAt(c.desired.Object, replicas); wanted != nil && !reflect.DeepEqual(wanted, valueAt(live.Object, replicas)) {
			return "" // they are an autoscaler's, for as long as there is one
		}
		stamps[i] = storage.StampOf(c.ref.GroupKind(), live)
	}
	return storage.Fingerprint(stamps)
}

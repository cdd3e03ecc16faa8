package apply

import (
	"fmt"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// ReplaceError is a refusal that deleting some objects would lift, since a field of each cannot change.
type ReplaceError struct {
	Objects []kube.Ref
	// Refusal is that of the first.
	Refusal error
}

func (e *ReplaceError) Unwrap() error { return e.Refusal }

func (e *ReplaceError) Error() string {
	first := e.Objects[0]
	command := fmt.Sprintf("kubectl delete %s %s", strings.ToLower(first.Kind), first.Name)
	if first.Namespace != "" {
		command += " -n " + first.Namespace
	}
	remedy := "To make the change, run `" + command + "`, and the upgrade creates it anew"
	if first.GroupKind() == statefulSetKind {
		remedy = "To make the change, run `" + command + " --cascade=orphan`: its Pods and claims stay as they are, and the upgrade creates it anew"
	}
	if len(e.Objects) > 1 {
		remedy += ". The same goes for " + kube.JoinRefs(e.Objects[1:])
	}
	return fmt.Sprintf("%v. %s", e.Refusal, remedy)
}

// replaceable reports whether an object can be deleted and made again with no loss of data.
func replaceable(ref kube.Ref) bool {
	return kube.BuiltIn(ref.Group) && !neverDeleted(ref) && ref.GroupKind() != health.Claim && ref.GroupKind() != volumeKind
}

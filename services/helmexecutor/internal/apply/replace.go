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
	var commands []string
	for _, ref := range e.Objects {
		command := fmt.Sprintf("kubectl delete %s %s", strings.ToLower(ref.Kind), ref.Name)
		if ref.Namespace != "" {
			command += " -n " + ref.Namespace
		}
		if ref.GroupKind() == statefulSetKind {
			command += " --cascade=orphan" // its Pods and claims stay
		}
		commands = append(commands, "`"+command+"`")
	}
	return fmt.Sprintf("%v. To make the change, run %s; the upgrade then creates what is missing", e.Refusal, kube.JoinFirstFew(commands, ", "))
}

// replaceable reports whether an object can be deleted and made again with no loss of data.
func replaceable(ref kube.Ref) bool {
	return kube.BuiltIn(ref.Group) && !neverDeleted(ref) && ref.GroupKind() != health.Claim && ref.GroupKind() != volumeKind
}

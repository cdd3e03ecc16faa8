package serviceconfig

import (
	"strings"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// WarnedObject names a warning's object as messages do, without its API version.
func WarnedObject(w api.ServerWarning) string {
	_, object, _ := strings.Cut(w.Object, " ")
	return object
}

package definition

import (
	"errors"
	"fmt"
	"strings"
)

const helmRecordPrefix = "sh.helm.release."

// CheckSecretName refuses the names of kept copies and of Helm's release
// records, which no definition may read or write.
func CheckSecretName(name string) error {
	switch {
	case strings.HasPrefix(name, CopyPrefix):
		return fmt.Errorf("names that begin with %s are wheelhouse's own; choose another", CopyPrefix)
	case strings.HasPrefix(name, helmRecordPrefix):
		return fmt.Errorf("names that begin with %s are Helm's release records; choose another", helmRecordPrefix)
	}
	return nil
}

// CheckSecretLabel refuses the label by which a Secret of any name is listed as a release record.
func CheckSecretLabel(key, value string) error {
	if key == "owner" && value == "helm" {
		return errors.New("the value helm marks Helm's release records; choose another")
	}
	return nil
}

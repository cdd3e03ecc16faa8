package stekrotator

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
)

// checkOwn returns the key files for a user's own Secret, or says why a server could not use it.
func checkOwn(set stekdef.Set, source *corev1.Secret) (files, error) {
	if source == nil {
		return nil, fmt.Errorf("Secret %s does not exist; create it, or remove stekSecret", set.Source) //nolint:staticcheck // a kind's name
	}
	keys, err := readKeys(set.Format, named(set.Format, source))
	if err == nil && set.Format == stekdef.Dnsdist && len(keys) > set.Keep {
		err = fmt.Errorf("has %d keys, and keep is %d; remove some, or raise both keep and dnsdist's numberOfTicketsKeys", len(keys), set.Keep)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("Secret %s %w", set.Source, err) //nolint:staticcheck // a kind's name
	case set.Format == stekdef.Nginx:
		return nginxFiles(keys), nil
	case set.Format == stekdef.HAProxy:
		return haproxyFile(keys), nil
	}
	return files{keysFile: bytes.Join(keys, nil)}, nil
}

// named gives a Secret's items the names of key files, unless some have them.
// For nginx they are taken in the order of their names; the others take a lone item.
func named(format stekdef.Format, source *corev1.Secret) files {
	names := slices.Sorted(maps.Keys(source.Data))
	switch {
	case definition.GrantsAccess(source.Type):
		return nil
	case slices.ContainsFunc(names, isKeyFile):
	case format == stekdef.Nginx:
		keys := make([][]byte, len(names))
		for i, name := range names {
			keys[i] = source.Data[name]
		}
		return nginxFiles(keys)
	case len(names) == 1:
		return files{keysFile: source.Data[names[0]]}
	}
	return source.Data
}

package sops

import (
	"fmt"
	"strings"
)

// IsEnv reports whether text is an encrypted file of KEY=VALUE lines.
func IsEnv(text string) bool { return strings.Contains("\n"+text, "\nsops_mac="+valuePrefix) }

// OpenEnv decrypts such a file. A line break in a value is written as \n, as SOPS does it.
func (k *Keys) OpenEnv(text string) (string, error) {
	var pairs [][2]string
	stored := map[string]string{}
	var meta metadata
	for line := range strings.SplitSeq(text, "\n") {
		key, value, isPair := strings.Cut(line, "=")
		value = strings.ReplaceAll(value, `\n`, "\n")
		switch {
		case !isPair || strings.HasPrefix(key, "#"):
		case strings.HasPrefix(key, "sops_key_groups_"):
			meta.KeyGroups = []struct{}{{}}
		case strings.HasPrefix(key, "sops_"):
			stored[strings.TrimPrefix(key, "sops_")] = value
		default:
			pairs = append(pairs, [2]string{key, value})
		}
	}
	meta.MAC, meta.LastModified, meta.MACOnlyEncrypted = stored["mac"], stored["lastmodified"], stored["mac_only_encrypted"] == "true"
	for {
		entry := fmt.Sprintf("age__list_%d__map_", len(meta.Age))
		if stored[entry+"enc"] == "" {
			break
		}
		meta.Age = append(meta.Age, recipient{stored[entry+"recipient"], stored[entry+"enc"]})
	}

	f, err := k.open(meta)
	if err != nil {
		return "", err
	}
	var plain strings.Builder
	for _, pair := range pairs {
		key, value := pair[0], pair[1]
		if !IsEncrypted(value) {
			f.plain(value)
		} else if value, _, err = f.decrypt(value, []string{key}); err != nil {
			return "", err
		}
		plain.WriteString(key + "=" + strings.ReplaceAll(value, "\n", `\n`) + "\n")
	}
	if err := f.verify(); err != nil {
		return "", err
	}
	return plain.String(), nil
}

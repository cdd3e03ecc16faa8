// Package sops reads files that SOPS has encrypted for age keys.
//
// The SOPS library is not used, because it links the SDK of every cloud's key
// service: at version 3.13 it would add 88 modules and 583 packages to the build.
//
// A file has one data key, which is stored once for each age recipient. Each
// value is encrypted on its own and bound to the keys that lead to it, and a MAC
// covers the values in the order of the file. A value counts as encrypted if it
// has that form, so every rule by which SOPS chooses values works alike.
//
// No error quotes a value or a key.
package sops

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// ErrDecryption is wrapped by the errors for a wrong or missing key, and for a file that was changed without SOPS.
var ErrDecryption = errors.New("cannot be decrypted")

// Placeholder stands for an encrypted string when a file is read without its key.
const Placeholder = "sops-encrypted-value"

const (
	valuePrefix = "ENC[AES256_GCM,"
	nonceSize   = 32
)

var encryptedValue = regexp.MustCompile(`^ENC\[AES256_GCM,data:([^,]*),iv:([^,]*),tag:([^,]*),type:(\w+)\]$`)

// Mentioned is a quick test that is true for the text of every SOPS file.
func Mentioned(text string) bool { return strings.Contains(text, valuePrefix) }

// IsEncrypted reports whether a value is one that SOPS has encrypted.
func IsEncrypted(value string) bool {
	return strings.HasPrefix(value, valuePrefix) && strings.HasSuffix(value, "]") && !strings.Contains(value, "\n")
}

func failure(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDecryption, fmt.Sprintf(format, args...))
}

// Keys are age identities. With a nil *Keys, each encrypted value becomes a placeholder of its type.
type Keys struct{ identities []age.Identity }

// ParseKeys reads the identities in the items of a Secret. Other lines, such as comments and OpenPGP keys, are passed over.
func ParseKeys(items map[string]string) (*Keys, error) {
	keys := &Keys{}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		for i, line := range strings.Split(items[name], "\n") {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "AGE-SECRET-KEY-") {
				continue
			}
			found, err := age.ParseIdentities(strings.NewReader(line))
			if err != nil {
				return nil, failure("line %d of the Secret's item %q is not a whole age key; store the file that age-keygen wrote", i+1, name)
			}
			keys.identities = append(keys.identities, found...)
		}
	}
	if len(keys.identities) == 0 {
		return nil, failure("the Secret holds no age key, which is a line that starts with AGE-SECRET-KEY-; store the file that age-keygen wrote")
	}
	return keys, nil
}

// metadata is what SOPS adds to a file.
type metadata struct {
	Age              []recipient `yaml:"age"`
	KeyGroups        []struct{}  `yaml:"key_groups"`
	LastModified     string      `yaml:"lastmodified"`
	MAC              string      `yaml:"mac"`
	MACOnlyEncrypted bool        `yaml:"mac_only_encrypted"`
}

type recipient struct {
	PublicKey string `yaml:"recipient"`
	DataKey   string `yaml:"enc"`
}

func (k *Keys) dataKey(meta metadata) ([]byte, error) {
	if len(meta.KeyGroups) > 0 {
		return nil, failure("its key is split between key groups, which wheelhouse does not read; encrypt it for one group of age recipients")
	}
	if len(meta.Age) == 0 {
		return nil, failure("it is not encrypted for an age key; add an age recipient to .sops.yaml, and run `sops updatekeys` on it")
	}
	var wanted []string
	for _, r := range meta.Age {
		if plain, err := age.Decrypt(armor.NewReader(strings.NewReader(r.DataKey)), k.identities...); err == nil {
			if key, err := io.ReadAll(plain); err == nil && len(key) == 32 {
				return key, nil
			}
		}
		wanted = append(wanted, fmt.Sprintf("%.70q", r.PublicKey))
	}
	return nil, failure("none of the age keys fits; it is encrypted for %s. Add that key to the Secret, or run `sops updatekeys` on the file",
		strings.Join(wanted[:min(len(wanted), 3)], ", "))
}

// file takes the values of one file in their order.
type file struct {
	meta metadata
	// aead is nil without keys.
	aead cipher.AEAD
	mac  hash.Hash
}

func (k *Keys) open(meta metadata) (*file, error) {
	f := &file{meta: meta, mac: sha512.New()}
	if k == nil {
		return f, nil
	}
	key, err := k.dataKey(meta)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if meta.MACOnlyEncrypted {
		// The format starts such a MAC with these bytes, so that it never equals one of the other sort.
		start := sha256.Sum256([]byte("sops"))
		f.mac.Write(start[:])
	}
	f.aead, err = cipher.NewGCMWithNonceSize(block, nonceSize)
	return f, err
}

// plain takes a value that is not encrypted, in the text that the MAC has for it.
func (f *file) plain(text string) {
	if !f.meta.MACOnlyEncrypted {
		f.mac.Write([]byte(text))
	}
}

var placeholders = map[string]string{"int": "0", "float": "0", "bool": "False", "time": "1970-01-01T00:00:00Z"}

// decrypt takes an encrypted value, and returns its text and SOPS's name for its type.
func (f *file) decrypt(value string, path []string) (text, kind string, err error) {
	text, kind, ok := f.unseal(value, strings.Join(path, ":")+":")
	if !ok {
		return "", "", failure("the value of %.100q is damaged, or was moved or renamed without SOPS; restore the file, and change it with `sops edit`", strings.Join(path, "."))
	}
	if kind != "comment" {
		f.mac.Write([]byte(text))
	}
	return text, kind, nil
}

func (f *file) unseal(value, boundTo string) (text, kind string, ok bool) {
	m := encryptedValue.FindStringSubmatch(value)
	if m == nil {
		return "", "", false
	}
	if kind = m[4]; f.aead == nil {
		return cmp.Or(placeholders[kind], Placeholder), kind, true
	}
	data, dataErr := base64.StdEncoding.DecodeString(m[1])
	nonce, nonceErr := base64.StdEncoding.DecodeString(m[2])
	tag, tagErr := base64.StdEncoding.DecodeString(m[3])
	if errors.Join(dataErr, nonceErr, tagErr) != nil || len(nonce) != nonceSize {
		return "", "", false
	}
	plain, err := f.aead.Open(nil, nonce, append(data, tag...), []byte(boundTo))
	return string(plain), kind, err == nil
}

// verify checks the MAC, once every value has been taken.
func (f *file) verify() error {
	if f.aead == nil {
		return nil
	}
	modified, _ := time.Parse(time.RFC3339, f.meta.LastModified) // a wrong time fails below
	if want, _, ok := f.unseal(f.meta.MAC, modified.Format(time.RFC3339)); !ok || want != fmt.Sprintf("%X", f.mac.Sum(nil)) {
		return failure("its MAC does not match, so it was changed without SOPS; restore the file, and change it with `sops edit`")
	}
	return nil
}

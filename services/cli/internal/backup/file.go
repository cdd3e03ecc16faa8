package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// maxSize bounds a backup, which is held in memory so that all of it is checked before any is used.
const maxSize = 2 << 30

var errTooLarge = errors.New("it is larger than 2 GiB, the limit for a backup")

// Recipients reads age's public keys, classic or post-quantum.
func Recipients(keys []string) (all []age.Recipient, _ error) {
	for i, key := range keys {
		parsed, err := age.ParseRecipients(strings.NewReader(key)) //nolint:staticcheck // its successor refuses the classic keys that users have from age-keygen and SOPS
		if err != nil {
			// It may be a private key, so it is not quoted.
			return nil, fmt.Errorf("--age-recipient number %d is not a public key of age; `age-keygen -y KEYFILE` prints one, which begins with age1", i+1)
		}
		all = append(all, parsed...)
	}
	return all, nil
}

// Seal encrypts a backup's text to the recipients, if there are any.
func Seal(plain []byte, recipients []age.Recipient) ([]byte, error) {
	if len(plain) > maxSize {
		return nil, errTooLarge
	}
	if len(recipients) == 0 {
		return plain, nil
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return sealed.Bytes(), err
}

// Read returns the objects of a backup, which may be encrypted to one of the identities in the given files.
func Read(from io.Reader, identityFiles []string) ([]Object, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxSize+maxSize/2))
	if err != nil {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(data, []byte("age-encryption.org/")):
		data, err = unseal(bytes.NewReader(data), identityFiles)
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte(armor.Header)):
		data, err = unseal(armor.NewReader(bytes.NewReader(data)), identityFiles)
	}
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, errTooLarge
	}
	return Decode(data)
}

func unseal(sealed io.Reader, identityFiles []string) ([]byte, error) {
	if len(identityFiles) == 0 {
		return nil, errors.New("it is encrypted; name the file of a private key with --age-identity")
	}
	var identities []age.Identity
	for _, path := range identityFiles {
		if strings.HasPrefix(path, "AGE-SECRET-KEY-") {
			return nil, errors.New("--age-identity takes the name of a file, not the key itself")
		}
		keys, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--age-identity: %w", err)
		}
		parsed, err := age.ParseIdentities(bytes.NewReader(bytes.TrimPrefix(keys, []byte("\ufeff"))))
		if err != nil {
			return nil, fmt.Errorf("--age-identity: %s is not a file of private keys as age-keygen writes it", path)
		}
		identities = append(identities, parsed...)
	}
	opened, err := age.Decrypt(sealed, identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, errors.New("it is encrypted to another key than those of --age-identity")
	}
	var plain []byte
	if err == nil {
		plain, err = io.ReadAll(opened)
	}
	if err != nil {
		return nil, errors.New("it is cut short or damaged, and cannot be decrypted; use another copy")
	}
	return plain, nil
}

// WriteFile writes a file that only its owner can read. A failure leaves an earlier file of that name whole.
func WriteFile(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600) // a pipe or a device must not be replaced
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

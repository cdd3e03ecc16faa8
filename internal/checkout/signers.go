package checkout

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// gitNamespace keeps a signature that was made for a file or a mail from passing for a commit's.
const gitNamespace = "git"

var armoredKey = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----`)

// signers are the keys that may sign commits.
type signers struct {
	pgp openpgp.EntityList
	ssh []sshSigner
}

type sshSigner struct {
	key     ssh.PublicKey
	options []string // of its line in allowed_signers
}

// parseSigners returns nil if nothing is to be verified.
func parseSigners(data map[string][]byte) (*signers, error) {
	if data == nil {
		return nil, nil
	}
	s := &signers{}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		text := withoutBOM(data[name])
		for _, block := range armoredKey.FindAll(text, -1) {
			keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(block))
			if err != nil {
				return nil, failure(VerificationFailed, "%s in the Secret of signers is a damaged OpenPGP key; export it again with `gpg --export --armor`", name)
			}
			s.pgp = append(s.pgp, keys...)
		}
		for line := range bytes.Lines(text) {
			line = bytes.TrimSpace(line)
			key, _, options, _, err := ssh.ParseAuthorizedKey(line)
			// A line of allowed_signers may have both names and options before the key.
			if names := bytes.IndexAny(line, " \t"); err != nil && names > 0 && line[0] != '#' {
				key, _, options, _, err = ssh.ParseAuthorizedKey(line[names:])
			}
			if err == nil {
				s.ssh = append(s.ssh, sshSigner{key, options})
			}
		}
	}
	if len(s.pgp) == 0 && len(s.ssh) == 0 {
		return nil, failure(VerificationFailed, "the Secret of signers has no public key; add what `gpg --export --armor` prints, or an SSH key's .pub file")
	}
	return s, nil
}

func (s *signers) verify(commit *object.Commit) error {
	if commit.PGPSignature == "" {
		return failure(VerificationFailed, "the commit %s is not signed; push one that was made with `git commit -S`", commit.Hash)
	}
	var unsigned plumbing.MemoryObject
	if err := commit.EncodeWithoutSignature(&unsigned); err != nil {
		return err
	}
	signed, err := unsigned.Reader()
	if err != nil {
		return err
	}
	if strings.HasPrefix(commit.PGPSignature, "-----BEGIN SSH SIGNATURE-----") {
		return s.verifySSH(commit, signed)
	}
	_, err = openpgp.CheckArmoredDetachedSignature(s.pgp, signed, strings.NewReader(commit.PGPSignature), nil)
	switch {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return unknownSigner(commit, "an OpenPGP key")
	case err != nil:
		return badSignature(commit, err)
	}
	return nil
}

func (s *signers) verifySSH(commit *object.Commit, signed io.Reader) error {
	signature, err := sshsig.Unarmor([]byte(commit.PGPSignature))
	if err != nil {
		return badSignature(commit, err)
	}
	for _, signer := range s.ssh {
		if bytes.Equal(signer.key.Marshal(), signature.PublicKey.Marshal()) && signer.maySign(commit.Committer.When) {
			if err := sshsig.Verify(signed, signature, signer.key, signature.HashAlgorithm, gitNamespace); err != nil {
				return badSignature(commit, err)
			}
			return nil
		}
	}
	return unknownSigner(commit, "the SSH key "+ssh.FingerprintSHA256(signature.PublicKey))
}

// maySign applies the options of allowed_signers. As in Git, the time is the commit's own.
func (s sshSigner) maySign(at time.Time) bool {
	// Times are written from the year down, to any precision, so they compare as text.
	stamp := at.UTC().Format("20060102150405")
	for _, option := range s.options {
		name, value, _ := strings.Cut(strings.ToLower(option), "=")
		value = strings.Trim(value, `"`)
		limit := strings.TrimSuffix(value, "z")
		switch {
		case name == "cert-authority",
			name == "namespaces" && value != "*" && !slices.Contains(strings.Split(value, ","), gitNamespace),
			name == "valid-after" && stamp < limit,
			name == "valid-before" && stamp > limit:
			return false
		}
	}
	return true
}

func unknownSigner(commit *object.Commit, key string) error {
	return failure(VerificationFailed, "the commit %s is signed by %s that the Secret of signers does not allow; add the key there, or push a commit that a listed key has signed", commit.Hash, key)
}

func badSignature(commit *object.Commit, err error) error {
	return failure(VerificationFailed, "the signature of the commit %s does not hold (%s); push a commit that a valid, listed key has signed", commit.Hash, oneLine(err.Error()))
}

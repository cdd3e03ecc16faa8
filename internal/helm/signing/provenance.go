package signing

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"helm.sh/helm/v4/pkg/provenance"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	armorBegins = "-----BEGIN PGP "
	exportKeys  = "put in it what `gpg --export` writes"
)

// keyring trusts OpenPGP keys, for Helm's .prov files.
type keyring struct {
	skipped
	keys openpgp.EntityList
	sum  string
}

func parseKeyrings(entries []entry) (Trust, error) {
	var k keyring
	for _, e := range entries {
		keys, err := readKeys(e.content)
		switch isArmored := bytes.Contains(e.content, []byte(armorBegins)); {
		case slices.ContainsFunc(keys, func(key *openpgp.Entity) bool { return key.PrivateKey != nil }):
			return nil, fmt.Errorf("its key %s holds a private key, which does not belong in the cluster; %s", e.name, exportKeys)
		case err == nil && len(keys) > 0:
			k.keys, k.sum = append(k.keys, keys...), digest.Of([]byte(k.sum), e.content)
		case isArmored || e.endsIn(".gpg", ".asc", ".pgp", ".kbx"):
			return nil, fmt.Errorf("its key %s holds no OpenPGP public key that can be read, and may be damaged; %s", e.name, exportKeys)
		default:
			k.skip(e)
		}
	}
	if len(k.keys) == 0 {
		return nil, errors.New("it holds no OpenPGP public key; " + exportKeys)
	}
	return k, nil
}

// readKeys takes a binary keyring, or any number of armored ones.
func readKeys(content []byte) (all openpgp.EntityList, _ error) {
	blocks := bytes.Split(content, []byte(armorBegins))[1:]
	if len(blocks) == 0 {
		return openpgp.ReadKeyRing(bytes.NewReader(content))
	}
	for _, block := range blocks {
		keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(append([]byte(armorBegins), block...)))
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

func (keyring) Kind() chartrepo.SignatureKind { return chartrepo.Provenance }
func (k keyring) Digest() string              { return k.sum }

func (k keyring) String() string {
	ids := make([]string, len(k.keys))
	for i, key := range k.keys {
		ids[i] = key.PrimaryKey.KeyIdString()
	}
	return count(len(ids), "OpenPGP key", "OpenPGP keys") + " (" + kube.JoinFirstFew(ids, ", ") + ")"
}

func (k keyring) Verify(archive []byte, signatures chartrepo.Signatures) (string, error) {
	if signatures.Absent != "" {
		return "", refuse("it is not signed: %s; have it published with the file that `helm package --sign` writes", signatures.Absent)
	}
	var sums provenance.SumCollection
	block, _ := clearsign.Decode(signatures.Provenance)
	if block == nil || provenance.ParseMessageBlock(block.Plaintext, nil, &sums) != nil || len(sums.Files) != 1 {
		return "", refuse("its .prov file is not one that `helm package --sign` writes; have it signed and published again")
	}
	// A repository may keep the archive under another name than the signer did. CheckIsChart ties it to its place.
	name := slices.Collect(maps.Keys(sums.Files))[0]
	checked, err := (&provenance.Signatory{KeyRing: k.keys}).Verify(archive, signatures.Provenance, name)
	switch {
	case err == nil:
		return describeKey(checked.SignedBy), nil
	case checked != nil && checked.SignedBy != nil:
		return "", changedSince(describeKey(checked.SignedBy))
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return "", refuse("it is signed by the key %s, which is not trusted; if that is the publisher's, add it to the Secret of spec.verify", issuerOf(block))
	}
	return "", refuse("its signature by the key %s is not valid (%v); have it signed and published again, or renew the key in the Secret of spec.verify", issuerOf(block), err)
}

func describeKey(key *openpgp.Entity) string {
	if identity := key.PrimaryIdentity(); identity != nil {
		return fmt.Sprintf("%.200s (key %s)", identity.Name, key.PrimaryKey.KeyIdString())
	}
	return "the key " + key.PrimaryKey.KeyIdString()
}

// issuerOf is the ID of the key that a signature names.
func issuerOf(block *clearsign.Block) string {
	first, _ := packet.Read(block.ArmoredSignature.Body)
	if signature, ok := first.(*packet.Signature); ok && signature.IssuerKeyId != nil {
		return fmt.Sprintf("%016X", *signature.IssuerKeyId)
	}
	return "(unnamed)"
}

package signing

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// The stories verify what the real Helm and cosign have signed.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKeyring() (binary, armored, private string) {
	key := must(openpgp.NewEntity("Platform team", "", "platform@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
	var public, secret, text bytes.Buffer
	must(0, key.Serialize(&public))
	must(0, key.SerializePrivate(&secret, nil))
	w := must(armor.Encode(&text, openpgp.PublicKeyType, nil))
	must(w.Write(public.Bytes()))
	must(0, w.Close())
	return public.String(), text.String() + "\n", secret.String()
}

func newPublicKey() string {
	public, _, err := ed25519.GenerateKey(nil)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(must(public, err)))}))
}

func asWindowsSavesIt(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func parse(spec api.Verification, data map[string]string) (Trust, error) {
	secret := map[string][]byte{}
	for name, content := range data {
		secret[name] = []byte(content)
	}
	return Parse(&spec, secret)
}

func TestParse(t *testing.T) {
	binary, armored, private := newKeyring()
	_, another, _ := newKeyring()
	helm, cosign := api.Verification{Provider: api.ProviderHelm}, api.Verification{Provider: api.ProviderCosign}
	keyless := api.Verification{Provider: api.ProviderCosign, Identities: []api.SignerIdentity{{Issuer: "a", Subject: "b"}}}
	type data = map[string]string
	for name, tt := range map[string]struct {
		spec api.Verification
		data data
		want string
	}{
		"a binary keyring beside a login": {helm, data{"pubring.gpg": binary, "username": "robot", "password": ""}, "1 OpenPGP key"},
		"armored keys from Windows":       {helm, data{"keys": asWindowsSavesIt(armored + "A note\n" + another)}, "2 OpenPGP keys"},
		"the ID that gpg shows":           {helm, data{"a": binary}, "(" + must(readKeys([]byte(binary)))[0].PrimaryKey.KeyIdString() + ")"},
		"a private key":                   {helm, data{"secring.gpg": private}, "its key secring.gpg holds a private key"},
		"a cut keyring":                   {helm, data{"a.gpg": binary, "b": armored[:200]}, "its key b holds no OpenPGP public key"},
		"a key of the other provider":     {helm, data{"cosign.pub": newPublicKey()}, "it holds no OpenPGP public key"},
		"the Secret that cosign makes":    {cosign, data{"cosign.pub": newPublicKey(), "cosign.key": "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\nYQ==\n-----END ENCRYPTED SIGSTORE PRIVATE KEY-----\n"}, "1 cosign key"},
		"PEM keys from Windows":           {cosign, data{"keys": asWindowsSavesIt(newPublicKey() + newPublicKey())}, "2 cosign keys"},
		"an empty key":                    {cosign, data{"a.pub": newPublicKey(), "b.pub": ""}, "its key b.pub holds no public key"},
		"an empty Secret":                 {cosign, nil, "it holds no public key"},
		"a root without identities":       {cosign, data{trustedRootKey: "{}"}, "say in spec.verify.identities who may sign"},
		"identities without a root":       {keyless, data{"a.pub": newPublicKey()}, "it has no key trusted_root.json"},
		"a root without an authority":     {keyless, data{trustedRootKey: `{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`}, "is not a trusted root"},
	} {
		trust, err := parse(tt.spec, tt.data)
		got := fmt.Sprint(err)
		if err == nil {
			got = trust.String()
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestADamagedKeyBesideAGoodOneIsNamed(t *testing.T) {
	binary, _, _ := newKeyring()
	for provider, keys := range map[api.SignatureProvider][]string{api.ProviderHelm: {binary, binary + "\n"}, api.ProviderCosign: {newPublicKey(), newPublicKey()[:50]}} {
		trust := must(parse(api.Verification{Provider: provider}, map[string]string{"old": keys[0], "new": keys[1], "password": "a"}))
		if got := fmt.Sprint(trust.Skipped()); got != "[new]" {
			t.Errorf("%s: skipped %s, want [new]", provider, got)
		}
	}
}

func TestTheDigestFollowsTheKeysAlone(t *testing.T) {
	first, _, _ := newKeyring()
	second, _, _ := newKeyring()
	for provider, keys := range map[api.SignatureProvider][]string{api.ProviderHelm: {first, second}, api.ProviderCosign: {newPublicKey(), newPublicKey()}} {
		of := func(key, password string) string {
			return must(parse(api.Verification{Provider: provider}, map[string]string{"key": key, "password": password})).Digest()
		}
		if of(keys[0], "a") != of(keys[0], "b") || of(keys[0], "a") == of(keys[1], "a") {
			t.Errorf("%s: it must change with a key, and not with a password", provider)
		}
	}
}

func TestCheckIsChart(t *testing.T) {
	for offered, admitted := range map[chartrepo.Query]bool{
		{Chart: "app", Version: "1.2.3"}: true, {Chart: "app", Version: "v1.2.3"}: true, {Chart: "app", Version: "1.2"}: true,
		{Chart: "app", Version: "1.2.4"}: false, {Chart: "other", Version: "1.2.3"}: false, {Chart: "app", Version: "9.9"}: false,
	} {
		if err := CheckIsChart("app", "1.2.3", offered); (err == nil) != admitted {
			t.Errorf("app 1.2.3, offered as %v: got %v", offered, err)
		}
	}
}

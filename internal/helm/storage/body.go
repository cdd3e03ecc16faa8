package storage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	keyRelease   = "release"
	keyAPIs      = "wheelhouse-apis"
	keyLeftovers = "wheelhouse-leftovers"
	keySecrets   = "wheelhouse-secrets"
	keyCRDs      = "wheelhouse-crds"
	keyChangelog = "wheelhouse-changelog"
	keyTests     = "wheelhouse-tests"
	// headroom is for what the end of an operation adds to a record.
	headroom = 4 << 10
	// maxUnpacked bounds what is read of one key.
	maxUnpacked = 64 << 20
)

// Body is the content of a record.
type Body struct {
	// Payload is the release, as Helm encodes it.
	Payload []byte
	// APIs are the served APIs that the manifest was rendered with, if the chart asks.
	APIs []string
	// Leftovers are the objects of failed attempts before this one, as inventory
	// entries. Those attempts' own records may be pruned before the objects are.
	// On a deployed revision they count only with Metadata.Pruning.
	Leftovers []string
	// Secrets are the texts in the payload that came from a Secret, and so must be masked.
	Secrets []string
	// CRDs is a manifest of the subcharts' crds/ folders. Helm stores no subchart.
	CRDs string
	// Changelog is the release's history up to this revision, as the package changelog encodes it.
	Changelog []byte
	// TestResults are those of Metadata.Tests. Their logs may hold secrets, and so are nowhere else.
	TestResults []TestResult
}

func (b Body) data() map[string][]byte {
	secrets := make([]string, len(b.Secrets))
	for i, secret := range b.Secrets {
		secrets[i] = strconv.Quote(secret) // it may be any bytes
	}
	data := map[string][]byte{
		keyRelease: b.Payload, keyAPIs: packLines(b.APIs), keyLeftovers: packLines(b.Leftovers),
		keySecrets: packLines(secrets), keyCRDs: pack(b.CRDs, gzip.DefaultCompression), keyChangelog: b.Changelog,
		keyTests: packResults(b.TestResults),
	}
	maps.DeleteFunc(data, func(_ string, value []byte) bool { return value == nil })
	return data
}

func bodyOf(data map[string][]byte) Body {
	b := Body{
		Payload: data[keyRelease], APIs: unpackLines(data[keyAPIs]), Leftovers: unpackLines(data[keyLeftovers]),
		CRDs: unpack(data[keyCRDs]), Changelog: data[keyChangelog], TestResults: unpackResults(data[keyTests]),
	}
	for _, quoted := range unpackLines(data[keySecrets]) {
		if secret, err := strconv.Unquote(quoted); err == nil {
			b.Secrets = append(b.Secrets, secret)
		}
	}
	return b
}

// CheckSize refuses a body that a Secret cannot hold.
func (b Body) CheckSize() error {
	size := headroom
	for _, value := range b.data() {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		return fmt.Errorf("the Helm record would take %d KiB, over the limit of 1 MiB (%d bytes) for a Secret; leave large files out of the chart with .helmignore",
			size>>10, corev1.MaxSecretSize)
	}
	return nil
}

// Fit drops what a record can do without until a Secret holds it, and says so in the metadata.
func (b *Body) Fit(m *Metadata) {
	for _, drop := range []func(){
		func() { b.CRDs, m.KnowsCRDs = "", m.KnowsCRDs && b.CRDs == "" },
		func() { b.Secrets, m.KnowsSecrets = nil, m.KnowsSecrets && b.Secrets == nil },
		func() { b.Changelog = nil },
	} {
		if b.CheckSize() == nil {
			return
		}
		drop()
	}
}

func packLines(lines []string) []byte { return pack(strings.Join(lines, "\n"), gzip.BestSpeed) }

func unpackLines(data []byte) []string {
	if text := unpack(data); text != "" {
		return strings.Split(text, "\n")
	}
	return nil
}

func pack(text string, level int) []byte {
	if text == "" {
		return nil
	}
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level) // neither the level nor a buffer can fail
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.Bytes()
}

func unpack(data []byte) string {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return ""
	}
	text, err := io.ReadAll(io.LimitReader(r, maxUnpacked))
	if err != nil {
		return ""
	}
	return string(text)
}

package chartrepo

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

// maxSignature bounds a .prov file, a bundle or a signed payload. Real ones have a few KiB.
const maxSignature = 1 << 20

// SignatureKind is a way to sign a chart.
type SignatureKind string

// The kinds.
const (
	Provenance SignatureKind = "provenance"
	Cosign     SignatureKind = "cosign"
)

// Signatures are what a repository holds beside a chart. Nothing in them has been verified.
type Signatures struct {
	// Provenance is Helm's .prov file, or nil.
	Provenance []byte
	// Cosign are the signatures of manifests that lead to the archive with the digest Archive.
	Cosign  []CosignSignature
	Archive string
	// Absent says where none was found, if none was.
	Absent string
}

// CosignSignature is one layer that cosign has pushed.
type CosignSignature struct {
	// Subject is the digest of the manifest for which the registry holds it.
	Subject string
	// IsBundle is true if Content is a Sigstore bundle. Otherwise Content is what was signed, and the rest is in Annotations.
	IsBundle    bool
	Content     []byte
	Annotations map[string]string
}

// signatureSource is a Backend that can hold signatures.
type signatureSource interface {
	signatures(ctx context.Context, chart ResolvedChart, kind SignatureKind) (Signatures, error)
}

// recentSignatures hands the outcome of a request to the callers that share it.
type recentSignatures struct {
	flights flights
	mu      sync.Mutex
	byKey   map[string]learnt[Signatures]
}

// Signatures fetches a chart's signatures of one kind. That it has none is no error.
func (r *Repo) Signatures(ctx context.Context, chart ResolvedChart, kind SignatureKind) (Signatures, error) {
	source, ok := r.backend.(signatureSource)
	if !ok {
		return Signatures{Absent: "this kind of repository holds no signatures of charts"}, nil
	}
	recent, key := &r.signatures, string(kind)+" "+chart.Source
	_, err := recent.flights.share(ctx, key, func(ctx context.Context) error {
		found, err := source.signatures(ctx, chart, kind)
		recent.mu.Lock()
		defer recent.mu.Unlock()
		maps.DeleteFunc(recent.byKey, func(_ string, l learnt[Signatures]) bool { return time.Since(l.at) > time.Minute })
		if recent.byKey == nil {
			recent.byKey = map[string]learnt[Signatures]{}
		}
		recent.byKey[key] = learnt[Signatures]{found, time.Now()}
		return err
	})
	if err != nil {
		return Signatures{}, err
	}
	recent.mu.Lock()
	defer recent.mu.Unlock()
	return recent.byKey[key].value, nil
}

// Discard takes a chart's archive out of the cache, so that the next Download asks the repository.
func (r *Repo) Discard(chart ResolvedChart) { r.cache.remove(digest.Of(chart.Source)) }

func (b *httpBackend) signatures(ctx context.Context, chart ResolvedChart, kind SignatureKind) (Signatures, error) {
	address, err := url.Parse(chart.location)
	switch {
	case err != nil:
		return Signatures{}, err
	case address.Scheme == "oci":
		found, err := b.registry.signatures(ctx, chart, kind)
		return found, explain(Public(address), err)
	case kind == Cosign:
		return Signatures{Absent: "cosign keeps signatures in registries, and the chart is not in one"}, nil
	}
	if address.Path += ".prov"; address.RawPath != "" {
		address.RawPath += ".prov"
	}
	resp, err := get(ctx, b.http, address, http.Header{"Accept": {"application/octet-stream, */*"}})
	// A bucket that may not be listed answers 403 for a file that it lacks.
	if refused, ok := errors.AsType[*refusalError](err); ok && (refused.code == http.StatusNotFound || refused.code == http.StatusForbidden) {
		return Signatures{Absent: Public(address) + " answers " + statusText(refused.code)}, nil
	} else if err != nil {
		return Signatures{}, explain(Public(address), err)
	}
	defer resp.Body.Close()
	file, err := io.ReadAll(limit(resp.Body, resp.ContentLength, maxSignature, "signature"))
	return Signatures{Provenance: file}, explain(Public(address), err)
}

func (b *ociBackend) signatures(ctx context.Context, chart ResolvedChart, kind SignatureKind) (Signatures, error) {
	found, err := b.registry.signatures(ctx, chart, kind)
	return found, explain(chart.location, err)
}

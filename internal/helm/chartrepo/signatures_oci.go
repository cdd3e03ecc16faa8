package chartrepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	godigest "github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	provenanceLayer = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	// bundleLayer begins the media type of each version of a Sigstore bundle.
	bundleLayer  = "application/vnd.dev.sigstore.bundle"
	payloadLayer = "application/vnd.dev.cosign.simplesigning.v1+json"
	// CosignPredicate marks the statement of `cosign sign`. Any other is an attestation, such as a scan's report.
	CosignPredicate = "https://sigstore.dev/cosign/sign/v1"

	// maxSignatures bounds those of one manifest, and maxReferrers all that refers to it.
	maxSignatures = 64
	maxReferrers  = 1000
)

var errTooManySignatures = fmt.Errorf("the chart has more than the limit of %d signatures or %d referrers; remove the old ones with `cosign clean`", maxSignatures, maxReferrers)

func (c registryClient) signatures(ctx context.Context, chart ResolvedChart, kind SignatureKind) (found Signatures, err error) {
	repository, root, m, err := c.locate(ctx, chart)
	if err != nil {
		return found, err
	}
	if kind == Provenance {
		i := slices.IndexFunc(m.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == provenanceLayer })
		if i < 0 {
			return Signatures{Absent: "no .prov file was pushed with it"}, nil
		}
		found.Provenance, err = readBlob(ctx, repository, m.Layers[i], maxSignature, "signature")
		return found, err
	}
	// A signature of an image index covers the manifests in it.
	for _, subject := range slices.Compact([]godigest.Digest{m.digest, root.digest, chart.imageIndex}) {
		if subject == "" {
			continue
		}
		signatures, err := cosignSignatures(ctx, repository, subject)
		if err != nil {
			return found, err
		}
		found.Cosign = append(found.Cosign, signatures...)
	}
	if found.Archive = m.archive().Digest.String(); len(found.Cosign) == 0 {
		found.Absent = "the registry has no cosign signature of " + m.digest.String()
	}
	return found, nil
}

// cosignSignatures looks in each place where a version of cosign puts them.
func cosignSignatures(ctx context.Context, repository *remote.Repository, subject godigest.Digest) (found []CosignSignature, _ error) {
	tag := subject.Algorithm().String() + "-" + subject.Encoded()
	references, err := signingReferrers(ctx, repository, subject, tag)
	if err != nil {
		return nil, err
	}
	for _, reference := range append(references, tag+".sig") {
		m, err := readManifest(ctx, repository, reference)
		if absent(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, layer := range m.Layers {
			isBundle := strings.HasPrefix(layer.MediaType, bundleLayer)
			if !isBundle && layer.MediaType != payloadLayer || layer.Size > maxSignature { // a large one is an attestation
				continue
			}
			if len(found) == maxSignatures {
				return nil, errTooManySignatures
			}
			content, err := readBlob(ctx, repository, layer, maxSignature, "signature")
			if err != nil {
				return nil, err
			}
			found = append(found, CosignSignature{subject.String(), isBundle, content, layer.Annotations})
		}
	}
	return found, nil
}

// signingReferrers returns the digests of the manifests that refer to a subject and may hold a signature.
func signingReferrers(ctx context.Context, repository *remote.Repository, subject godigest.Digest, tag string) (digests []string, _ error) {
	listed := 0
	collect := func(page []ocispec.Descriptor) error {
		for _, referrer := range page {
			if maySign(referrer) {
				digests = append(digests, referrer.Digest.String())
			}
		}
		if listed += len(page); listed > maxReferrers || len(digests) > maxSignatures {
			return errTooManySignatures
		}
		return nil
	}
	// With this set, the library leaves the tag to the lines below. They read it even if the
	// registry has the referrers API, since a mirror may have copied only the tag.
	if err := repository.SetReferrersCapability(true); err != nil {
		return nil, err
	}
	err := repository.Referrers(ctx, ocispec.Descriptor{Digest: subject}, "", collect)
	if err != nil && !absent(err) && !errors.Is(err, errdef.ErrUnsupported) {
		return nil, err
	}
	if len(digests) > 0 {
		return digests, nil
	}
	index, err := readManifest(ctx, repository, tag)
	if absent(err) {
		return nil, nil
	} else if err == nil {
		err = collect(index.Manifests)
	}
	return digests, err
}

// maySign passes over what says that it is something else. Some registries give a referrer the type of its empty config.
func maySign(referrer ocispec.Descriptor) bool {
	kind, predicate := referrer.ArtifactType, referrer.Annotations["dev.sigstore.bundle.predicateType"]
	return referrer.Digest.Validate() == nil && (predicate == "" || predicate == CosignPredicate) &&
		(strings.HasPrefix(kind, bundleLayer) || slices.Contains([]string{"", ocispec.MediaTypeEmptyJSON, "application/vnd.dev.cosign.artifact.sig.v1+json"}, kind))
}

// absent reports whether a registry says that it has no such thing, or no such API.
func absent(err error) bool {
	return errors.Is(err, errdef.ErrNotFound) ||
		hasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented)
}

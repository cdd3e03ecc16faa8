package checkout

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	maxTags     = 100_000
	maxManifest = 4 << 20
)

// layerTypes hold files as tar and gzip. The first is what `flux push artifact` writes.
var layerTypes = []string{
	"application/vnd.cncf.flux.content.v1.tar+gzip",
	ocispec.MediaTypeImageLayerGzip,
	"application/vnd.docker.image.rootfs.diff.tar.gzip",
	"application/tar+gzip",
}

// openRegistry also returns what closes its connections.
func (c *call) openRegistry() (*remote.Repository, func(), error) {
	source, err := c.httpLogin()
	if err != nil {
		return nil, nil, err
	}
	repository, client, err := source.OCIRepository()
	if err != nil {
		return nil, nil, failure(AuthenticationFailed, "%v", err)
	}
	return repository, client.CloseIdleConnections, nil
}

func (c *call) resolveArtifact() (Revision, error) {
	repository, done, err := c.openRegistry()
	if err != nil {
		return Revision{}, err
	}
	defer done()
	tag := cmp.Or(c.Ref.Tag, "latest")
	if c.Ref.Semver != "" {
		var tags []string
		err := repository.Tags(c.ctx, "", func(page []string) error {
			if tags = append(tags, page...); len(tags) > maxTags {
				return failure(LimitExceeded, "%s has more than the limit of %d tags; set ref.tag in place of ref.semver", c.address, maxTags)
			}
			return nil
		})
		if err != nil {
			return Revision{}, err
		}
		if tag, err = c.highestTag(tags); err != nil {
			return Revision{}, err
		}
	}
	manifest, err := repository.Resolve(c.ctx, tag)
	if errors.Is(err, errdef.ErrNotFound) || errors.Is(err, errdef.ErrInvalidReference) {
		return Revision{}, failure(RefNotFound, "%s has no tag %.200q; correct ref.tag, or push it", c.address, tag)
	}
	return Revision{ID: manifest.Digest.String(), Name: tag}, err
}

func (c *call) fetchArtifact(revision Revision, spool *spool) (*node, Commit, error) {
	if c.Signers != nil {
		return nil, Commit{}, failure(VerificationFailed, "signers are checked on Git commits, and %s is a registry; pin the artifact's digest in ref.commit in their place", c.address)
	}
	repository, done, err := c.openRegistry()
	if err != nil {
		return nil, Commit{}, err
	}
	defer done()
	manifest, err := c.readManifest(repository, revision.ID)
	if err != nil {
		return nil, Commit{}, err
	}
	// Taking one of several layers would make the files of the others look deleted.
	layers := slices.DeleteFunc(manifest.Layers, func(l ocispec.Descriptor) bool { return !slices.Contains(layerTypes, l.MediaType) })
	if len(layers) != 1 {
		return nil, Commit{}, failure(InvalidURL, "%s at %s has %d layers of tar and gzip, and must have one; push the folder with `flux push artifact` or `oras push`", c.address, revision.ID, len(layers))
	}
	if layers[0].Size > c.Limits.Bytes {
		return nil, Commit{}, tooLarge("the download", c.Limits.Bytes)
	}
	blob, err := repository.Fetch(c.ctx, layers[0])
	if err != nil {
		return nil, Commit{}, err
	}
	defer blob.Close()
	layer := content.NewVerifyReader(blob, layers[0])
	root, err := c.untar(layer, spool)
	if err != nil {
		return nil, Commit{}, err
	}
	if _, err := io.Copy(io.Discard, layer); err != nil {
		return nil, Commit{}, err
	}
	if layer.Verify() != nil {
		return nil, Commit{}, failure(VerificationFailed, "the layer of %s at %s does not have the digest that its manifest gives; push the artifact again", c.address, revision.ID)
	}
	notes := manifest.Annotations
	created, _ := time.Parse(time.RFC3339, notes[ocispec.AnnotationCreated]) // it is optional
	return root, Commit{
		ID:      revision.ID,
		Author:  notes[ocispec.AnnotationAuthors],
		Subject: cmp.Or(notes[ocispec.AnnotationDescription], notes[ocispec.AnnotationTitle], notes[ocispec.AnnotationRevision]),
		Time:    created.UTC(),
	}, nil
}

func (c *call) readManifest(repository *remote.Repository, digest string) (manifest ocispec.Manifest, _ error) {
	described, body, err := repository.FetchReference(c.ctx, digest)
	if errors.Is(err, errdef.ErrNotFound) {
		return manifest, failure(RefNotFound, "%s has no artifact %s; correct ref, or push it again", c.address, digest)
	}
	if err != nil {
		return manifest, err
	}
	defer body.Close()
	if described.Size > maxManifest {
		return manifest, tooLarge("the artifact's manifest", maxManifest)
	}
	text, err := content.ReadAll(body, described)
	if err != nil {
		return manifest, err
	}
	err = json.Unmarshal(text, &manifest)
	return manifest, err
}

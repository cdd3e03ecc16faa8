// Package image writes container images as OCI archives, with no container engine.
// Equal input gives equal bytes.
package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// File is one entry of an image. A path that ends in a slash is a folder.
type File struct {
	Path    string
	Mode    int64
	Content []byte
}

// Image has one layer for each architecture, all for Linux.
type Image struct {
	// Name is what a node that loads the archive calls it.
	Name   string
	Config oci.ImageConfig
	Files  map[string][]File
}

// blobs are an archive's files by path.
type blobs map[string][]byte

func (b blobs) add(mediaType string, content []byte) oci.Descriptor {
	sum := digest.FromBytes(content)
	b[path.Join(oci.ImageBlobsDir, sum.Algorithm().String(), sum.Encoded())] = content
	return oci.Descriptor{MediaType: mediaType, Digest: sum, Size: int64(len(content))}
}

func encode(v any) []byte {
	data, _ := json.Marshal(v) // these types always encode
	return data
}

// Write writes the archive, and returns the image's digest.
func (i Image) Write(file string) (string, error) {
	all, version := blobs{}, specs.Versioned{SchemaVersion: 2}
	index := oci.Index{Versioned: version, MediaType: oci.MediaTypeImageIndex}
	for _, arch := range slices.Sorted(maps.Keys(i.Files)) {
		var layer bytes.Buffer
		zipped, plain := gzip.NewWriter(&layer), digest.Canonical.Digester()
		if err := errors.Join(pack(io.MultiWriter(zipped, plain.Hash()), i.Files[arch]), zipped.Close()); err != nil {
			return "", err
		}
		platform := oci.Platform{OS: "linux", Architecture: arch}
		config := oci.Image{Platform: platform, Config: i.Config, RootFS: oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{plain.Digest()}}}
		manifest := all.add(oci.MediaTypeImageManifest, encode(oci.Manifest{
			Versioned: version, MediaType: oci.MediaTypeImageManifest,
			Config: all.add(oci.MediaTypeImageConfig, encode(config)),
			Layers: []oci.Descriptor{all.add(oci.MediaTypeImageLayerGzip, layer.Bytes())},
		}))
		manifest.Platform = &platform
		index.Manifests = append(index.Manifests, manifest)
	}
	root := all.add(oci.MediaTypeImageIndex, encode(index))
	root.Annotations = map[string]string{"io.containerd.image.name": i.Name, oci.AnnotationRefName: i.Name[strings.LastIndex(i.Name, ":")+1:]}
	all[oci.ImageIndexFile] = encode(oci.Index{Versioned: version, MediaType: oci.MediaTypeImageIndex, Manifests: []oci.Descriptor{root}})
	all[oci.ImageLayoutFile] = encode(oci.ImageLayout{Version: oci.ImageLayoutVersion})

	var files []File
	for _, name := range slices.Sorted(maps.Keys(all)) {
		files = append(files, File{name, 0o644, all[name]})
	}
	out, err := os.Create(file)
	if err != nil {
		return "", err
	}
	return root.Digest.String(), errors.Join(pack(out, files), out.Close())
}

func pack(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		// The writer takes the entry's type from its name.
		if err := archive.WriteHeader(&tar.Header{Name: f.Path, Mode: f.Mode, Size: int64(len(f.Content))}); err != nil {
			return err
		}
		if _, err := archive.Write(f.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

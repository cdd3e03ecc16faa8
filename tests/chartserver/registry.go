package chartserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
)

// The versions of the chart "app" that tests/cmd/signcharts has signed. Old is the format before cosign 3.
const (
	SignedByKeyOld     = "1.0.0"
	SignedByKey        = "1.1.0"
	SignedKeylessOld   = "1.2.0"
	SignedKeyless      = "1.3.0"
	SignedAsImageIndex = "1.4.0"
	SignedByStranger   = "2.0.0"
	SignedByLookalike  = "2.1.0"
	OnlyAttested       = "2.2.0"
	Unsigned           = "2.3.0"
)

// SavedRegistry is the repository team/charts/app of a registry.
type SavedRegistry struct {
	// Tags has the digest of each tag. The others are by digest.
	Tags      map[string]string `json:"tags"`
	Manifests map[string]string `json:"manifests"`
	Blobs     map[string][]byte `json:"blobs"`
}

type ociManifest struct {
	MediaType         string
	Config            struct{ Digest string }
	Layers, Manifests []struct{ Digest string }
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func ask(registry http.Handler, method, path, contentType string, body []byte) ([]byte, error) {
	answer, request := httptest.NewRecorder(), httptest.NewRequest(method, "/v2/team/charts/app/"+path, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	if registry.ServeHTTP(answer, request); answer.Code >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, path, answer.Body)
	}
	return answer.Body.Bytes(), nil
}

// WrapInImageIndex points a tag at an image index that holds the tag's manifest.
func WrapInImageIndex(registry http.Handler, tag string) error {
	const index, manifest = "application/vnd.oci.image.index.v1+json", "application/vnd.oci.image.manifest.v1+json"
	content, err := ask(registry, http.MethodGet, "manifests/"+tag, "", nil)
	if err == nil {
		_, err = ask(registry, http.MethodPut, "manifests/"+tag, index,
			fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "manifests": [{"mediaType": %q, "digest": %q, "size": %d}]}`, index, manifest, digestOf(content), len(content)))
	}
	return err
}

// SaveRegistry reads all that the tags lead to.
func SaveRegistry(registry http.Handler) (*SavedRegistry, error) {
	saved := &SavedRegistry{map[string]string{}, map[string]string{}, map[string][]byte{}}
	var list struct{ Tags []string }
	content, err := ask(registry, http.MethodGet, "tags/list", "", nil)
	if err == nil {
		err = json.Unmarshal(content, &list)
	}
	for i := 0; err == nil && i < len(list.Tags); i++ {
		saved.Tags[list.Tags[i]], err = saved.save(registry, list.Tags[i])
	}
	return saved, err
}

func (s *SavedRegistry) save(registry http.Handler, reference string) (digest string, _ error) {
	var m ociManifest
	content, err := ask(registry, http.MethodGet, "manifests/"+reference, "", nil)
	if err == nil {
		s.Manifests[digestOf(content)], err = string(content), json.Unmarshal(content, &m)
	}
	for i := 0; err == nil && i < len(m.Manifests); i++ {
		_, err = s.save(registry, m.Manifests[i].Digest)
	}
	for _, blob := range append(m.Layers, m.Config) {
		if err == nil && blob.Digest != "" {
			s.Blobs[blob.Digest], err = ask(registry, http.MethodGet, "blobs/"+blob.Digest, "", nil)
		}
	}
	return digestOf(content), err
}

// Restore pushes it all to a registry.
func (s *SavedRegistry) Restore(registry http.Handler) error {
	for digest, content := range s.Blobs {
		if _, err := ask(registry, http.MethodPost, "blobs/uploads/?digest="+digest, "application/octet-stream", content); err != nil {
			return err
		}
	}
	for digest := range s.Manifests {
		if err := s.push(registry, digest, digest); err != nil {
			return err
		}
	}
	for tag, digest := range s.Tags {
		if err := s.push(registry, tag, digest); err != nil {
			return err
		}
	}
	return nil
}

// push sends an image index after what it lists, as a registry demands.
func (s *SavedRegistry) push(registry http.Handler, reference, digest string) error {
	m := ociManifest{MediaType: "application/vnd.oci.image.manifest.v1+json"}
	err := json.Unmarshal([]byte(s.Manifests[digest]), &m)
	for i := 0; err == nil && i < len(m.Manifests); i++ {
		err = s.push(registry, m.Manifests[i].Digest, m.Manifests[i].Digest)
	}
	if err == nil {
		_, err = ask(registry, http.MethodPut, "manifests/"+reference, m.MediaType, []byte(s.Manifests[digest]))
	}
	return err
}

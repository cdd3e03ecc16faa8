package checkout_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
)

const fluxLayer = "application/vnd.cncf.flux.content.v1.tar+gzip"

// layer packs files. A text that begins with "->" makes a link.
func layer(t *testing.T, kind types.MediaType, content files) v1.Layer {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for path, text := range content {
		if target, ok := strings.CutPrefix(text, "->"); ok {
			must(t, entries.WriteHeader(&tar.Header{Name: path, Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		must(t, entries.WriteHeader(&tar.Header{Name: path, Size: int64(len(text))}))
		_, err := io.WriteString(entries, text)
		must(t, err)
	}
	must(t, entries.Close())
	must(t, zipped.Close())
	return static.NewLayer(out.Bytes(), kind)
}

func TestArtifactsInARegistry(t *testing.T) {
	t.Parallel()
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	at := func(ref checkout.Ref) checkout.Remote {
		config := `{"auths": {"` + host + `": {"username": "ci", "password": "s3cret"}}}`
		return checkout.Remote{
			URL: "oci://" + host + "/team/platform", Ref: ref, PlainHTTP: true,
			Login: secret{".dockerconfigjson": []byte(config)}, Limits: checkout.Limits{Bytes: 1 << 20, Files: 6},
		}
	}
	push := func(tag string, layers ...v1.Layer) string {
		image, err := mutate.AppendLayers(mutate.MediaType(empty.Image, types.OCIManifestSchema1), layers...)
		must(t, err)
		image = mutate.Annotations(image, files{
			"org.opencontainers.image.revision": "main@sha1:abc", "org.opencontainers.image.created": "2026-01-02T03:04:05Z",
		}).(v1.Image)
		ref, err := name.NewTag(host + "/team/platform:" + tag)
		must(t, err)
		must(t, remote.Write(ref, image, remote.WithAuth(&authn.Basic{Username: "ci", Password: "s3cret"})))
		digest, err := image.Digest()
		must(t, err)
		return digest.String()
	}

	digest := push("latest", layer(t, fluxLayer, files{"./": "", "./base/a.yaml": "a", "base/": "", "link": "->base/a.yaml"}))
	snapshot := fetch(t, at(checkout.Ref{}))
	must(t, fstest.TestFS(snapshot, "base/a.yaml", "link"))
	if c := snapshot.Commit; c.ID != digest || c.Subject != "main@sha1:abc" || c.Time.Year() != 2026 {
		t.Errorf("the artifact is %+v, want %s and its annotations", c, digest)
	}
	for _, tag := range []string{"1.9.0", "1.10.0", "2.0.0", "latest"} {
		push(tag, layer(t, types.OCILayer, files{"tag": tag, "out": "->../tag"}))
	}
	wantFile(t, fetch(t, at(checkout.Ref{Commit: digest})), "link", "a")
	snapshot = fetch(t, at(checkout.Ref{Semver: "1.x"}))
	wantFile(t, snapshot, "tag", "1.10.0")
	_, err := fs.ReadFile(snapshot, "out")
	wantError(t, err, checkout.InvalidPath, "leaves")

	wantRefusal(t, at(checkout.Ref{Branch: "main"}), checkout.RefNotFound, "no branches")
	wantRefusal(t, at(checkout.Ref{Tag: "gone"}), checkout.RefNotFound, `no tag "gone"`)
	wantRefusal(t, at(checkout.Ref{Commit: "sha256:" + strings.Repeat("0", 64)}), checkout.RefNotFound, "no artifact")
	anonymous, signed := at(checkout.Ref{}), at(checkout.Ref{})
	anonymous.Login, signed.Signers = nil, secret{}
	wantRefusal(t, anonymous, checkout.AuthenticationFailed, "401")
	wantRefusal(t, signed, checkout.VerificationFailed, "Git commits")
	for _, tt := range []struct {
		content       files
		reason, words string
	}{
		{files{"a/../../b": "x"}, checkout.InvalidPath, "leaves"},
		{files{"/b": "x"}, checkout.InvalidPath, "leaves"},
		{files{"a": "->b", "a/c": "x"}, checkout.InvalidPath, "under a file or a link"},
		{files{"a": strings.Repeat("0", 2<<20)}, checkout.LimitExceeded, "1 MiB"},
		{files{"a/b/c/d/e/f/g": "x"}, checkout.LimitExceeded, "6 files"},
	} {
		push("latest", layer(t, fluxLayer, tt.content))
		wantRefusal(t, at(checkout.Ref{}), tt.reason, tt.words)
	}
	push("latest", layer(t, fluxLayer, files{"a": "1"}), layer(t, fluxLayer, files{"b": "2"}))
	wantRefusal(t, at(checkout.Ref{}), checkout.InvalidURL, "2 layers")
}

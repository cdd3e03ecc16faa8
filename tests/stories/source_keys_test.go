package stories

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// keys replaces a Secret in the story's namespace.
func (s *story) keys(name string, data map[string][]byte) {
	s.Helper()
	s.namespace("@")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.id, Name: name}, Data: data}
	s.must(client.IgnoreAlreadyExists(plane.Client.Create(s.Context(), secret.DeepCopy())))
	s.must(plane.Client.Update(s.Context(), secret))
}

func (s *story) contentOf(path string) []byte {
	s.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	return data
}

func TestASignedCommitWithSOPSFilesComesOverSSH(t *testing.T) {
	s := together(t)
	s.publish(app)
	g := s.git()
	head := g.commit("Start", files{
		"repo.yaml":   g.repoFile(),
		"web.yaml":    configFile("@-web", `valuesFrom: [{kind: Secret, name: sops-values}, {kind: Secret, name: sops-values, key: password, targetPath: password}]`),
		"secret.yaml": strings.ReplaceAll(string(s.contentOf("testdata/sops/secret.yaml")), "NAMESPACE", "@"),
	})
	const login, age = `secretRef: {name: login, namespace: "@"}`, "\n" + `decryption: {secretRef: {name: age, namespace: "@"}}`
	s.source("@", g.SSHURL, login)
	s.sourceSays("@", v1alpha1.ReasonSecretNotFound, "spec.secretRef", "@/login")

	stranger, err := gitserver.Start(t.TempDir())
	s.must(err)
	defer stranger.Close()
	for key, reason := range map[string]string{"known_hosts": v1alpha1.ReasonHostKeyUnknown, "identity": v1alpha1.ReasonAuthenticationFailed} {
		wrong := maps.Clone(g.server.SSHLogin())
		wrong[key] = stranger.SSHLogin()[key]
		s.keys("login", wrong)
		s.sourceSays("@", reason)
	}
	s.keys("login", g.server.SSHLogin())
	s.sourceSays("@", v1alpha1.ReasonDecryptionFailed, "secret.yaml", "spec.decryption")
	s.keys("age", map[string][]byte{"age.agekey": s.contentOf("testdata/sops/wrong-key.txt")})
	s.source("@", g.SSHURL, login+age)
	s.sourceSays("@", v1alpha1.ReasonDecryptionFailed, "secret.yaml")
	s.lacks("SSC @-web")
	s.keys("age", map[string][]byte{"age.agekey": s.contentOf("testdata/sops/key.txt")})
	s.reaches("@", head)
	s.must(s.holds(s.field("ConfigMap @-web", "data.values"), "decrypted-by-age"))

	key := filepath.Join(t.TempDir(), "key")
	s.must(exec.CommandContext(s.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	s.keys("signers", map[string][]byte{"team.pub": s.contentOf(key + ".pub")})
	s.source("@", g.SSHURL, login+age+"\n"+`verify: {secretRef: {name: signers, namespace: "@"}}`)
	s.sourceSays("@", v1alpha1.ReasonCommitNotVerified)
	for name, value := range map[string]string{"gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true"} {
		_, err := g.Git("config", name, value)
		s.must(err)
	}
	s.reaches("@", g.push("Sign", nil))
	s.historyIs("@-web", "1:deployed")

	told := s.kubectl("get source/@ ssc/@-web -o yaml") + s.events("@") + s.events("@-web") + s.wheelhouse.Logs() + s.cli(0, "history @-web").out
	for _, value := range []string{"correct-horse-battery", "decrypted-by-age", "AGE-SECRET-KEY"} {
		if strings.Contains(told, value) {
			t.Errorf("%q is in a status, an Event or a log", value)
		}
	}
}

func TestASourceReadsTheArtifactsThatFluxPushes(t *testing.T) {
	s := together(t)
	url, _ := s.registry()
	repository, err := remote.NewRepository(strings.TrimPrefix(url, "oci://"))
	s.must(err)
	repository.PlainHTTP = true
	push := func(tag string) string {
		var packed bytes.Buffer
		zipped, text := gzip.NewWriter(&packed), s.fill(secretFile("tag", "tag: "+tag))
		archive := tar.NewWriter(zipped)
		_ = archive.WriteHeader(&tar.Header{Name: "./prod/secret.yaml", Mode: 0o644, Size: int64(len(text))})
		_, _ = archive.Write([]byte(text))
		_, _ = archive.Close(), zipped.Close()
		layer, err := oras.PushBytes(s.Context(), repository, "application/vnd.cncf.flux.content.v1.tar+gzip", packed.Bytes())
		s.must(err)
		manifest, err := oras.PackManifest(s.Context(), repository, oras.PackManifestVersion1_0, "application/vnd.cncf.flux.config.v1+json", oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
		s.must(err)
		s.must(repository.Tag(s.Context(), manifest, tag))
		return manifest.Digest.String()
	}
	s.namespace("@")
	push("1.2.0")
	want := push("1.10.0")
	push("2.0.0")
	s.source("@", url, `{plainHTTP: true, ref: {semver: 1.x}, paths: [prod]}`)
	s.reaches("@", want)
	s.has("Secret tag", "data.tag", "MS4xMC4w")
}

// withHooks begins a story whose source-syncer takes webhooks at the returned URL.
func withHooks(t *testing.T, flags ...string) (s *story, url string) {
	address := cluster.FreeAddress()
	s = alone(t, cluster.Layout{Flags: append(flags, "--source-webhook-bind-address", address)})
	s.keys("hook", map[string][]byte{"token": []byte("a-shared-word\n")})
	return s, "http://" + address + s.fill("/hooks/@")
}

const takesHooks = `webhook: {secretRef: {name: hook, namespace: "@"}}`

func TestASignedWebhookWakesASourceAndALimitStopsIt(t *testing.T) {
	s, url := withHooks(t, "--source-max-mib=1", "--source-max-files=50")
	g, head := s.startShop(takesHooks)
	post := func(url, body, header, value string, want int) {
		t.Helper()
		request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, url, strings.NewReader(body))
		s.must(err)
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		s.must(err)
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Fatalf("a webhook with %s got %s, want %d", header, response.Status, want)
		}
	}
	mac := hmac.New(sha256.New, []byte("a-shared-word"))
	mac.Write([]byte("{}"))
	sum, listings := hex.EncodeToString(mac.Sum(nil)), g.server.Listings()
	post(url, "{ }", "X-Hub-Signature-256", "sha256="+sum, http.StatusUnauthorized)
	post(url+"-other", "{}", "X-Hub-Signature-256", "sha256="+sum, http.StatusUnauthorized)
	if g.server.Listings() != listings {
		t.Fatal("a webhook that was refused has woken the source")
	}
	for header, value := range map[string]string{"X-Hub-Signature-256": "sha256=" + sum, "X-Gitea-Signature": sum, "X-Gitlab-Token": "a-shared-word"} {
		head = g.commit("Move on", shopAt(header))
		post(url, "{}", header, value, http.StatusAccepted)
		s.reaches("@", head)
	}

	// Other Sources list a remote too when they prune, so this is counted where there are none.
	since, listings, fetches := time.Now(), g.server.Listings(), g.server.Fetches()
	const polls = 3
	for range polls {
		before := g.server.Listings()
		post(url, "{}", "X-Gitea-Signature", sum, http.StatusAccepted)
		s.eventually(func() error { return s.holds(fmt.Sprint(g.server.Listings() > before), "true") })
	}
	if writes := s.syncerWrites(since); len(writes) > 0 || g.server.Fetches() != fetches || g.server.Listings()-listings != polls {
		t.Fatalf("%d looks at an unchanged remote cost %d listings, %d fetches and the writes %v", polls, g.server.Listings()-listings, g.server.Fetches()-fetches, writes)
	}
	s.source("@", g.URL, takesHooks+"\ninterval: 1s")
	s.reaches("@", head)
	head = g.commit("Move on unannounced", shopAt("polled"))
	s.reaches("@", head)

	many := files{"large.bin": ""}
	for i := range 60 {
		many[fmt.Sprint("docs/", i)] = "text"
	}
	g.push("Add much", files{"large.bin": strings.Repeat("x", 2<<20)})
	s.sourceSays("@", v1alpha1.ReasonLimitExceeded, "1 MiB")
	g.push("Add many", many)
	s.sourceSays("@", v1alpha1.ReasonLimitExceeded, "50 files")
	s.has("Source @", "status.appliedCommit", head)
	s.says("SSC @-shop", api.ConditionReady, api.ReasonReady)
}

package stories

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// publisher signs charts with the Helm CLI.
type publisher struct {
	*story
	name, secretKeys string
	publicKey        []byte
	helm             func(string) string
}

func (s *story) publisher(name string) *publisher {
	key, err := openpgp.NewEntity(name, "", "", nil)
	s.must(err)
	var secret, public bytes.Buffer
	s.must(key.SerializePrivate(&secret, nil))
	s.must(key.Serialize(&public))
	p := &publisher{s, name, filepath.Join(s.TempDir(), "secring.gpg"), public.Bytes(), s.helm}
	s.must(os.WriteFile(p.secretKeys, secret.Bytes(), 0o600))
	return p
}

// sign returns the path of the archive. Its .prov file lies beside it.
func (p *publisher) sign(chart chartserver.Chart) string {
	p.Helper()
	folder := p.TempDir()
	p.must(chartutil.Expand(folder, bytes.NewReader(p.own(chart).Archive())))
	p.helm(fmt.Sprintf("package --sign --key %s --keyring %s -d %s %s", p.name, p.secretKeys, folder, filepath.Join(folder, chart.Name)))
	return filepath.Join(folder, chart.Name+"-"+chart.Version+".tgz")
}

func (s *story) read(path string) []byte {
	s.Helper()
	content, err := os.ReadFile(path)
	s.must(err)
	return content
}

// publishSigned offers a signed archive as a version of the chart "app".
func (s *story) publishSigned(version, path string) {
	s.repo.PublishArchive("app", version, s.read(path))
	s.repo.PublishFile("app-"+version+".tgz.prov", s.read(path+".prov"))
}

// trust replaces the content of the Secret "keys".
func (s *story) trust(data map[string][]byte) {
	s.Helper()
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: "@"}}`)
	s.patch("Secret keys", `[{"op": "add", "path": "/data", "value": `+s.asJSON(data)+`}]`)
}

func (s *story) asJSON(value any) string {
	text, err := json.Marshal(value)
	s.must(err)
	return string(text)
}

const verifyByHelm = `verify: {provider: helm, secretRef: {name: keys, namespace: "@"}}` + "\n"

func (s *story) refused(name string, parts ...string) {
	s.Helper()
	s.says("SSC "+name, "Install", "VerificationFailed", parts...)
}

func TestOnlyChartsThatHelmHasSignedAreInstalled(t *testing.T) {
	s := together(t)
	team, stranger := s.publisher("Platform"), s.publisher("Stranger")
	first, late := team.sign(app), team.sign(app.With("1.1.0", nil))
	s.publishSigned("1.0.0", first)
	s.repo.PublishArchive("app", "1.1.0", s.read(late))
	s.publishSigned("2.0.0", team.sign(app.With("2.0.0", nil)))
	s.publish(marked("2.0.0", "tampered"))
	s.publishSigned("3.0.0", stranger.sign(app.With("3.0.0", nil)))
	s.publishSigned("4.0.0", first)
	s.publish(app.With("5.0.0", nil))
	s.repo.PublishFile("app-5.0.0.tgz.prov", []byte("<html>Log in</html>"))
	altered := team.sign(app.With("6.0.0", nil))
	s.publishSigned("6.0.0", altered)
	s.repo.PublishFile("app-6.0.0.tgz.prov", bytes.Replace(s.read(altered+".prov"), []byte("apiVersion: v2"), []byte("apiVersion: v1"), 1))
	s.publishSigned("8.0", team.sign(app.With("8.0.5", nil)))
	team.helm = s.helm4
	s.publishSigned("7.0.0", team.sign(app.With("7.0.0", nil)))

	// The same archives are in the cache, from a repository that asks for no signature.
	s.repoConfig("@-open", "url: "+s.repo.URL)
	s.running("@-open", `{reponame: "@-open", version: 3.0.0}`)
	if got := s.repo.Requests(".prov"); got != 0 {
		t.Fatalf("a repository without spec.verify made %d requests for signatures", got)
	}

	s.trust(map[string][]byte{"pubring.gpg": team.publicKey})
	s.repoConfig("@", verifyByHelm+"url: "+s.repo.URL)
	s.running("@-web", ``)
	s.running("@-helm4", `version: 7.0.0`)
	s.cli(0, "status @-web").shows("signed by Platform (key ")
	before := s.repo.Requests(".prov")
	s.running("@-web", `customvalues: {greeting: again}`)
	if s.quietly("@-web"); s.repo.Requests(".prov") != before {
		t.Errorf("a chart that had been verified made %d more requests for its signature", s.repo.Requests(".prov")-before)
	}

	for version, cause := range map[string]string{
		"2.0.0": "is not the one that Platform", "3.0.0": "which is not trusted", "4.0.0": "what was signed is the chart app 1.0.0",
		"5.0.0": "its .prov file is not one", "6.0.0": "is not valid", "8.0.0": "what was signed is the chart app 8.0.5",
	} {
		name := "@-v" + version[:1]
		s.ssc(name, "version: "+version)
		s.refused(name, "app "+version[:3], cause)
		s.historyIs(name, "")
		s.delete("SSC " + name)
	}

	s.ssc("@-web", `{version: 1.1.0, customvalues: {greeting: again}}`)
	s.refused("@-web", "it is not signed", "app-1.1.0.tgz.prov answers 404")
	s.has("ConfigMap @-web", "data.version", "1.0.0")
	s.returns("Service @-web")
	s.cli(0, "why @-web").shows("VerificationFailed", "it is not signed", "What runs is left as it is")
	s.exposeAPI()
	s.cli(3, "plan @-web"+viaAPI).shows("it is not signed")
	s.cli(2, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 7.0.0")).shows("The chart is signed by Platform")
	doctor, _ := s.command("doctor").Output() // the other checks are not this story's
	s.must(s.holds(string(doctor), "the repository @ refuses the charts of", "@-web"))

	s.repo.PublishFile("app-1.1.0.tgz.prov", s.read(late+".prov"))
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.version", "1.1.0")
}

func TestAChartIsVerifiedAgainWhenTheKeysChange(t *testing.T) {
	s := together(t)
	team, next := s.publisher("Platform"), s.publisher("Successor")
	s.publishSigned("1.0.0", team.sign(app))
	s.repoConfig("@", "url: "+s.repo.URL)
	s.running("@-web", ``)
	s.exposeAPI()

	s.repoConfig("@", verifyByHelm+"url: "+s.repo.URL)
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "spec.verify.secretRef: there is no Secret @/keys")
	s.ssc("@-new", ``)
	s.says("SSC @-new", "Install", "RuntimeRepositoryNotReady", "@/keys")
	s.delete("SSC @-new")
	s.settled("@-web")
	s.ready("@-web")

	s.trust(map[string][]byte{"team.gpg": team.publicKey})
	s.eventually(func() error { return s.holds(s.field("SSC @-web", "status.signedBy"), "Platform") })
	s.cli(3, "plan -f -"+viaAPI, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: "@"}, data: %s}`, s.asJSON(map[string][]byte{"next.gpg": next.publicKey}))).
		shows("@-web", "which is not trusted")
	s.trust(map[string][]byte{"next.gpg": next.publicKey})
	s.refused("@-web", "which is not trusted")

	// A Secret that vanishes for a moment does not make a refused chart ready.
	s.delete("Secret keys")
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "there is no Secret")
	s.settled("@-web")
	s.refused("@-web", "which is not trusted")

	s.trust(map[string][]byte{"next.gpg": next.publicKey, "team.gpg": team.publicKey})
	s.ready("@-web")
	s.historyIs("@-web", "1:deployed")
}

func TestHelmsSignatureInARegistry(t *testing.T) {
	s := together(t)
	team := s.publisher("Platform")
	url, _ := s.registry(app.With("2.0.0", nil))
	s.helm("push --plain-http " + team.sign(app) + " " + url)
	tampered := team.sign(app.With("3.0.0", nil))
	s.must(os.WriteFile(tampered, s.own(marked("3.0.0", "tampered")).Archive(), 0o600))
	s.helm("push --plain-http " + tampered + " " + url)

	s.trust(map[string][]byte{"pubring.gpg": team.publicKey})
	s.repoConfig("@", verifyByHelm+"plainHTTP: true\nurl: "+url)
	s.running("@-web", ``)
	s.ssc("@-web", `version: 2.0.0`)
	s.refused("@-web", "no .prov file was pushed")
	s.ssc("@-web", `version: 3.0.0`)
	s.refused("@-web", "tampered with")
	s.historyIs("@-web", "1:deployed")
}

func TestAnArchiveThatIsPlantedInTheCacheIsNotInstalled(t *testing.T) {
	s := alone(t, cluster.Layout{})
	team := s.publisher("Platform")
	s.publishSigned("1.0.0", team.sign(app))
	s.trust(map[string][]byte{"pubring.gpg": team.publicKey})
	s.repoConfig("@", verifyByHelm+"url: "+s.repo.URL)
	s.running("@-web", ``)

	// It has the name that the cache would give it, so only the signature tells.
	planted := s.own(marked("1.0.0", "planted")).Archive()
	cached, _ := filepath.Glob(filepath.Join(s.wheelhouse.Replicas[0].Dir, "charts", "*.tgz"))
	if len(cached) != 1 {
		t.Fatalf("the cache holds %q, want one archive", cached)
	}
	source, _, _ := strings.Cut(filepath.Base(cached[0]), ".")
	s.must(os.Remove(cached[0]))
	s.must(os.WriteFile(filepath.Join(filepath.Dir(cached[0]), fmt.Sprintf("%s.%x.tgz", source, sha256.Sum256(planted))), planted, 0o600))
	s.running("@-web", `customvalues: {greeting: again}`)
	s.lacks("ConfigMap @-web-mark")
	if got := s.repo.Requests(".tgz"); got != 2 {
		t.Errorf("the chart was downloaded %d times, want once more after it was replaced", got)
	}
}

func TestADependencyThatWasPackedUnderFormerKeysIsNotInstalled(t *testing.T) {
	s := together(t)
	git, team, next := s.chartsInGit(), s.publisher("Platform"), s.publisher("Successor")
	s.publishSigned("1.0.0", team.sign(app))
	s.trust(map[string][]byte{"team.gpg": team.publicKey})
	s.repoConfig("@-charts", verifyByHelm+"url: "+s.repo.URL)
	git.commit(chartFolder("shop", chartserver.Chart{Name: "shop", Version: "1.0.0", Metadata: `dependencies: [{name: app, version: 1.0.0, repository: "` + s.repo.URL + `"}]`}))
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}}`)
	s.running("@-shop", `chart: shop`)

	s.trust(map[string][]byte{"next.gpg": next.publicKey})
	s.ssc("@-second", `chart: shop`)
	s.refused("@-second", "the dependency app", "which is not trusted")
	s.historyIs("@-second", "")
}

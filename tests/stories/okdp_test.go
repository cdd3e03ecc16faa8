package stories

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/vendoring"
)

// publishOKDPExamples builds the provider and the consumer as their author would.
func (s *story) publishOKDPExamples() {
	root := s.TempDir()
	for _, dir := range []string{"deploy/examples/okdp", "charts/okdp-lib-chart"} {
		s.must(os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join("../..", dir))))
	}
	examples := filepath.Join(root, "deploy/examples/okdp")
	vendored, err := vendoring.Fetch(filepath.Join(examples, "status-page"), vendoring.Options{})
	s.must(err)
	_, err = vendoring.Install(filepath.Join(examples, "status-page"), vendored)
	s.must(err)
	for name, version := range map[string]string{"metastore": "4.0.1-1.0.0", "status-page": "1.27.3-1.0.0"} {
		_, err := plane.Helm(s.Context(), "package", "--dependency-update", "--destination", root,
			"--repository-config", filepath.Join(root, "none"), filepath.Join(examples, name))
		s.must(err)
		archive, err := os.ReadFile(filepath.Join(root, name+"-"+version+".tgz"))
		s.must(err)
		s.repo.PublishArchive(name, version, archive)
	}
	s.repoConfig("@", "url: "+s.repo.URL)
}

func TestAnOKDPConsumerConnectsToItsProvider(t *testing.T) {
	s := together(t)
	s.publishOKDPExamples()
	const uri = "thrift://@-lake-hive-metastore.@.svc:9083"

	s.running("@-lake", `{chart: metastore, version: 4.0.1-1.0.0}`)
	s.has("Service @-lake-hive-metastore", "spec.ports.0.port", "9083")
	s.has("ConfigMap @-lake-okdp", "metadata.labels.okdp~io/provides-hive", "true")
	s.has("ConfigMap @-lake-okdp", "data.outputs~yaml", "- contract: hive\n  name: @-lake\n  values:\n    thriftUri: "+uri+"\n")

	s.running("@-page", `{chart: status-page, version: 1.27.3-1.0.0, customvalues: {
		metastore: "@-lake", upstream: {web: {replicas: 2}}, global: {okdp: {secrets: {backend: wheelhouse}}}}}`)
	s.has("Deployment @-page-web", "spec.template.spec.containers.0.env.0.value", uri)
	s.has("Deployment @-page-web", "spec.template.metadata.labels.app~kubernetes~io/instance", "@-page")
	s.has("Deployment @-page-web", "spec.replicas", "2")
	s.has("ConfigMap @-page-okdp", "data.service", "status-page")
	s.has("ConfigMap @-page-internal-ccsm", "metadata.labels.wheelhouse~dev/secrets", "true")

	s.patch("SSC @-page", `spec: {customvalues: {upstream: {web: {page: mine}}}}`)
	s.eventually(func() error {
		return s.holds(s.field("SSC @-page", "status.conditions"), "upstream.web.page is protected")
	})
	s.has("ConfigMap @-page-web", "data.index~html", "Metastore: "+uri)

	t.Run("the generated Secret appears", func(t *testing.T) {
		s := *s
		s.T = t
		s.appears("Secret @-page-internal")
		key, err := base64.StdEncoding.DecodeString(s.field("Secret @-page-internal", "data.session-key"))
		if err != nil || len(key) != 40 {
			t.Errorf("session-key has %d bytes (%v), want 40", len(key), err)
		}
	})
}

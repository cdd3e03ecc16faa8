package okdp

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/libs/contracts"
)

func TestExampleConsumerFindsWhatTheProviderOffers(t *testing.T) {
	// The examples name the library by its path in the repository.
	root := t.TempDir()
	examples := filepath.Join(root, "deploy/examples/okdp")
	copyDir(t, "../../deploy/examples/okdp", examples)
	copyDir(t, library, filepath.Join(root, "charts/okdp-lib-chart"))
	check(t, os.RemoveAll(filepath.Join(examples, "status-page/vendor")))
	copyDir(t, filepath.Join(examples, "web"), filepath.Join(examples, "status-page/vendor/web"))
	render := func(name string, args ...string) map[string]object {
		chart := filepath.Join(examples, name)
		args = append(args, "-f", filepath.Join(examples, "platform-values.yaml"))
		_, err := helm(t, "dependency", "update", "--skip-refresh", chart)
		check(t, err)
		_, err = helm(t, append([]string{"lint", "--strict", chart}, args...)...)
		check(t, err)
		return objects(t, mustTemplate(t, chart, args...))
	}

	var offered []struct {
		Contract string
		Values   object
	}
	descriptor := render("metastore")["ConfigMap/demo-okdp"]
	check(t, yaml.Unmarshal([]byte(at(descriptor, "data", "outputs.yaml").(string)), &offered))
	if len(offered) != 1 {
		t.Fatalf("the descriptor lists %v, want one output", offered)
	}
	check(t, contracts.Validate(offered[0].Contract, offered[0].Values))

	page := render("status-page", "--set", "metastore="+release)["ConfigMap/demo-web"]
	if got, want := at(page, "data", "index.html"), "Metastore: "+offered[0].Values["thriftUri"].(string); got != want {
		t.Errorf("the page says %q, want %q", got, want)
	}
}

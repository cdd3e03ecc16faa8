package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestVendorThenValues follows docs/okdp.md, with the status-page example.
func TestVendorThenValues(t *testing.T) {
	examples := t.TempDir()
	chart := filepath.Join(examples, "status-page")
	copyIn := func(from, to string) {
		t.Helper()
		if err := os.CopyFS(to, os.DirFS("../../"+from)); err != nil {
			t.Fatal(err)
		}
	}
	copyIn("deploy/examples/okdp", examples)
	for _, built := range []string{"vendor", "charts"} {
		if err := os.RemoveAll(filepath.Join(chart, built)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want string, fails bool, cmd *cobra.Command, args ...string) {
		t.Helper()
		var out bytes.Buffer
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs(args)
		if err := cmd.Execute(); (err != nil) != fails || !strings.Contains(out.String(), want) {
			t.Errorf("%s %q: error %v and output\n%s\nwant %q", cmd.Name(), args, err, &out, want)
		}
	}
	instance := []string{chart, "-f", examples + "/platform-values.yaml", "--set", "metastore=lake", "-n", "data", "--release", "page"}

	expect("run helm dependency build", true, valuesCommand(), instance...)
	copyIn("charts/okdp-lib-chart", chart+"/charts/okdp-lib-chart")
	expect("run `wheelhouse vendor`", true, valuesCommand(), instance...)
	expect("vendor/web is missing", true, vendorCommand(), "--check", chart)
	expect("vendor/web: 1.0.0", false, vendorCommand(), chart)
	expect("matches vendor.yaml", false, vendorCommand(), "--check", chart+"/")

	expect("# vendor/web (web-1.0.0), ConfigMap page-web-values\nenv:\n", false, valuesCommand(), instance...)
	expect("value: thrift://lake-hive-metastore.data.svc:9083", false, valuesCommand(), instance...)
	expect("valuesConfigMap: false", false, valuesCommand(), append(instance, "--set", "global.okdp.vendor.valuesConfigMap=false")...)
	expect("use one of web", true, valuesCommand(), append(instance, "--chart", "db")...)

	if err := os.WriteFile(chart+"/vendor/web/templates/broken.yaml", []byte("{{ .Values.no.such }}"), 0o644); err != nil {
		t.Fatal(err)
	}
	// Helm would put the text of every vendored template between these two.
	expect(`error calling tpl: template: gotpl:`, true, valuesCommand(), instance...)
}

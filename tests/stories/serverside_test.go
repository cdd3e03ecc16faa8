package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

func init() { apiVersions["EndpointSlice"] = "discovery.k8s.io/v1" }

func endpointSlice(name, address string) string {
	return fmt.Sprintf(`---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: %s, namespace: "@", labels: {kubernetes.io/service-name: resolver}}
addressType: IPv4
ports: [{name: dns, port: 53}]
endpoints: [{addresses: [%s]}]
`, name, address)
}

const firstAddress = "endpoints.0.addresses.0"

func TestServerSideObjectsAreAppliedRepairedAndPruned(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-ssm", "ssmdef", endpointSlice("a", "192.0.2.1")+endpointSlice("b", "192.0.2.2"))
	s.reported("@-ssm", "Warning NamespaceNotAllowed", "shturval.tech/system-namespace")
	s.lacks("EndpointSlice a")
	s.patch("Namespace @", `metadata: {labels: {shturval.tech/system-namespace: "true"}}`)
	s.gets("EndpointSlice b", firstAddress, "192.0.2.2")
	s.has("EndpointSlice a", "metadata.labels.endpointslice~kubernetes~io/managed-by", "config-renderer.wheelhouse.dev")
	s.atRest("@-ssm")

	s.patch("EndpointSlice a", `endpoints: [{addresses: [192.0.2.99]}]`)
	s.gets("EndpointSlice a", firstAddress, "192.0.2.1")
	s.patch("EndpointSlice a", `metadata: {labels: null, annotations: null}`)
	s.gets("EndpointSlice a", "metadata.labels.kubernetes~io/service-name", "resolver")
	s.returns("EndpointSlice b")

	// One bad object stops the whole edit.
	s.apply(endpointSlice("theirs", "192.0.2.9"))
	for bad, want := range map[string]string{
		endpointSlice("c", "not-an-address"):                    "EndpointSlice c: the API server refuses it",
		endpointSlice("theirs", "192.0.2.3"):                    "EndpointSlice theirs: exists and was not made from this definition",
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: p}}": "the kind Pod is not among those allowed",
	} {
		s.define("@-ssm", "ssmdef", endpointSlice("a", "192.0.2.7")+bad)
		s.reported("@-ssm", want)
		s.has("EndpointSlice a", firstAddress, "192.0.2.1")
		s.get("EndpointSlice b")
	}

	s.define("@-ssm", "ssmdef", endpointSlice("a", "192.0.2.7"))
	s.goes("EndpointSlice b")
	s.has("EndpointSlice a", firstAddress, "192.0.2.7")
	s.delete("ConfigMap @-ssm")
	s.goes("EndpointSlice a")
	s.has("EndpointSlice theirs", firstAddress, "192.0.2.9")
}

func TestTheExampleChartUsesAllFourModules(t *testing.T) {
	example := chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{}}
	for _, name := range []string{"values.yaml", "files/stek.lua", "templates/auth.yaml", "templates/dnsdist.yaml", "templates/resolver.yaml"} {
		content, err := os.ReadFile(filepath.Join(cloudControlExample, name))
		if err != nil {
			t.Fatal(err)
		}
		example.Files[name] = string(content)
	}
	s := together(t, example)
	s.running("@", "{}")
	key := s.secretValue("auth-@-ccsm", "api_key")
	s.secretValue("dnsdist-@-stek", "stek.keys")
	s.gets("EndpointSlice resolver-@", firstAddress, "192.0.2.53")
	s.primary("")
	// Drift repair leaves all that alone.
	s.quietly("@")

	s.running("@", "customvalues: {auth: {disableSticky: true}}")
	s.has("Service auth-@-api", "spec.selector", `{"app":"auth-@"}`)
	s.primariesAre(0, nil)
	s.secretHolds("auth-@-ccsm", "api_key", key)
}

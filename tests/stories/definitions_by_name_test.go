package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// unlabelled is a definition as Cloud Control's charts write it.
func unlabelled(name, item, content string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: "%s", namespace: "@"}, data: {%s: %s}}`, name, item, asJSON(content))
}

func TestCaseCCSMAsWritten(t *testing.T) {
	s := withNamespace(alone(t, cluster.Layout{Serve: []string{"watcher", "secrets-generator", "config-renderer"}, Flags: []string{"--definitions-by-name"}}))
	const name = "auth-testauth-ccsm"
	s.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: old-operator, namespace: "@"}}`)
	s.apply(unlabelled(name, "pending", ""))
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {api_key: in-use, extra: kept}, metadata: {name: %s, namespace: "@", ownerReferences: [
		{apiVersion: v1, kind: ConfigMap, name: %[1]s, uid: %s, controller: true}, {apiVersion: v1, kind: ServiceAccount, name: old-operator, uid: %s}]}}`,
		name, s.field("ConfigMap "+name, "metadata.uid"), s.field("ServiceAccount old-operator", "metadata.uid")))
	s.ownSecret("auth-testauth", map[string][]byte{"api_key": []byte("outdated")})
	unchanged := s.keeps("Secret " + name)

	s.apply(unlabelled(name, "secretdef", referenceSecretDef))
	s.reported(name, "Normal Adopted")
	s.has("Secret "+name, "metadata.ownerReferences", "")
	s.delete("ServiceAccount old-operator")
	s.atRest(name)
	s.secretHolds(name, "api_key", "in-use")
	s.secretHolds(name, "extra", "kept")
	unchanged()
	s.returns("Secret " + name)
	s.secretHolds(name, "api_key", "in-use")
	s.cli(0, "backup").shows("secretdef: ", "api_key: aW4tdXNl")

	// A name alone makes no definition, nor does an item, and a definition takes no Secret of another style.
	s.apply(unlabelled("@-parameters-ssm", "region", "eu"))
	s.apply(unlabelled("@-notes", "secretdef", "stray: {entries: [{key: a, generator: hex}]}"))
	s.ownSecret("db", map[string][]byte{"password": []byte("theirs")})
	s.apply(unlabelled("@-ccsm", "secretdef", "{db: {entries: [{key: password, static: mine}]}, fresh-ccsm: {entries: [{key: a, generator: hex}]}}"))
	s.reported("@-ccsm", "SecretNotWritten", "wheelhouse.dev/adopt")
	s.secretHolds("db", "password", "theirs")
	s.secretValue("fresh-ccsm", "a")

	s.apply(unlabelled("@-ssm", "ssmdef", endpointSlice("resolver", "192.0.2.1")))
	s.reported("@-ssm", "NamespaceNotAllowed")
	s.patch("Namespace @", `metadata: {labels: {shturval.tech/system-namespace: "true"}}`)
	s.appears("EndpointSlice resolver")

	s.define("labelled", "secretdef", "labelled: {entries: [{key: a, generator: hex}]}")
	s.secretValue("labelled", "a")
	s.must(s.wheelhouse.Stop())
	s.delete("EndpointSlice resolver")
	s.must(s.wheelhouse.Start(s.Context()))
	s.appears("EndpointSlice resolver")
	s.lacks("Secret stray")
	if events := s.events("@-parameters-ssm"); events != "" {
		s.Errorf("a ConfigMap that is no definition has the events %s", events)
	}

	s.cli(1, "lint -f -", unlabelled(name, "secretdef", strings.Replace(referenceSecretDef, "32", "many", 1))).shows("length: must be a whole number")
	s.cli(1, "lint --strict --definitions-by-name -f -", unlabelled(name, "secretdefs", referenceSecretDef)).shows("there is no item secretdef")
	s.cli(0, "lint --strict --definitions-by-name -f -", unlabelled(name, "secretdef", referenceSecretDef))
}

func TestDefinitionsAreSelectedByNameOnlyOnRequest(t *testing.T) {
	s := withNamespace(together(t))
	const entries = ": {entries: [{key: a, generator: hex}]}"
	s.apply(unlabelled("@-ccsm", "secretdef", "unasked"+entries))
	s.ownSecret("left-ccsm", map[string][]byte{"a": []byte("theirs")})
	s.define("@-left-ccsm", "secretdef", "left-ccsm"+entries)
	s.reported("@-left-ccsm", "SecretNotWritten")
	s.lacks("Secret unasked")

	const flag = "--definitions-by-name=true"
	byName := s.workloads("operator: {definitionsByName: true}")
	for _, service := range []string{"watcher", "secrets-generator", "config-renderer"} {
		s.must(s.holds(asJSON(byName[service]), flag))
	}
	usual := s.workloads("{}")
	if strings.Contains(asJSON(usual), "definitions-by-name") {
		s.Error("the chart passes the flag by default")
	}

	// doctor reads the settings from the Deployment, which need not run.
	generator := usual["secrets-generator"]
	generator.Replicas = new(int32(0))
	deployment := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: generator, namespace: "@", labels: %s}, spec: %s}`,
		asJSON(generator.Template.Labels), asJSON(generator))
	s.apply(deployment)
	s.cli(1, "doctor --system-namespace @").shows("warning defs no label selects", "set operator.definitionsByName").hides("@-left-ccsm")
	s.apply(strings.Replace(deployment, `"--log-level=info"`, `"`+flag+`"`, 1))
	s.cli(1, "doctor --system-namespace @").hides("no label selects")
}

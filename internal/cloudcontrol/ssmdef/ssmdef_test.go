package ssmdef

import (
	"reflect"
	"strings"
	"testing"
)

const clean = `apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: a}
addressType: IPv4
ports: [{port: 53}]
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]
`

func edited(from, to string) string { return strings.Replace(clean, from, to, 1) }

func TestTheWayADefinitionWasSavedDoesNotMatter(t *testing.T) {
	want, err := Parse([]byte(clean), "dns", DefaultKinds)
	if err != nil || len(want) != 1 || want[0].GetNamespace() != "dns" {
		t.Fatalf("got %v, %v", want, err)
	}
	for _, text := range []string{
		"\ufeff---\r\n---\r\n" + strings.ReplaceAll(clean, "\n", "\r\n") + "---\r\n",
		edited("53", `"53"`), edited("true", `"true"`), edited("{name: a}", "{name: a, namespace: dns, creationTimestamp: null}"),
	} {
		if got, err := Parse([]byte(text), "dns", Kinds{"EndpointSlice"}); err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Object, want[0].Object) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestBadDefinitionsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		edited("conditions", "condition"):                    "ssmdef:1: EndpointSlice a: endpoints[0].condition: unknown key; use one of addresses, conditions",
		edited("53", "dns"):                                  "ports[0].port: must be a whole number",
		edited("[192.0.2.1]", "192.0.2.1"):                   "endpoints[0].addresses: must be a list",
		edited("addressType: IPv4", "name: a"):               "name: unknown key",
		edited("name: a", "name: a, namespace: kube-system"): "only in its own namespace",
		edited("name: a", "generateName: a"):                 "metadata.generateName: cannot be set",
		edited("name: a", "name: a, labels: {v: 1}"):         "metadata.labels: must map keys to text",
		edited("name: a", "name: a/b"):                       "metadata.name",
		edited("discovery.k8s.io", "example.test"):           "EndpointSlice.example.test is not among those allowed",
		clean + "---\n" + clean:                              "ssmdef:8: EndpointSlice a: is defined twice",
		strings.Repeat(clean+"---\n", 101):                   "more than 100 objects",
		"a: b":                                               "needs both apiVersion and kind",
	} {
		if _, err := Parse([]byte(text), "dns", DefaultKinds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.150q gives %v, want %q", text, err, want)
		}
	}
}

func TestOnlyAnEmptyListMeansNoObjects(t *testing.T) {
	const list = "apiVersion: v1\nkind: List\nitems:"
	for _, text := range []string{"", "\ufeff\r\n", "# nothing", "---\n---\n", "null", "- \n", list} {
		if _, err := Parse([]byte(text), "dns", DefaultKinds); err == nil || err.Error() != "ssmdef: is empty; define an object, or write [] for none" {
			t.Errorf("%q gives %v, want a refusal", text, err)
		}
	}
	for _, text := range []string{"[]", "---\n# none\n[]\n---\n", list + " []"} {
		if got, err := Parse([]byte(text), "dns", DefaultKinds); err != nil || len(got) > 0 {
			t.Errorf("%q gives %v, %v, want no objects", text, got, err)
		}
	}
}

func TestASecretIsNeitherAKeptCopyNorAHelmRecord(t *testing.T) {
	for metadata, want := range map[string]string{
		"name: wheelhouse-kept-1":          "metadata.name: names that begin with wheelhouse-kept-",
		"name: sh.helm.release.v1.app.v99": "metadata.name: names that begin with sh.helm.release.",
		"name: a, labels: {owner: helm}":   "metadata.labels.owner: the value helm",
	} {
		text := "{apiVersion: v1, kind: Secret, metadata: {" + metadata + "}}"
		if _, err := Parse([]byte(text), "dns", Kinds{"Secret"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", metadata, err, want)
		}
	}
}

package stories

import (
	"fmt"
	"testing"
)

// podless is a workload of one container and no Pods, with more fields for its spec, its Pod and its container.
func podless(kind, name, spec, pod, container string) string {
	if kind != "DaemonSet" {
		spec = "replicas: 0, " + spec
	}
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec: {selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}},
  spec: {containers: [{name: app, image: "example.test/app:v1", %[5]s}], %[4]s}}, %[3]s}
`, kind, name, spec, pod, container)
}

func serviceWith(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

// twoVersions begins a story whose chart has one more template, which differs between 1.0.0 and 2.0.0.
func twoVersions(t *testing.T, first, second string) *story {
	return together(t, app.With("1.0.0", files{"templates/more.yaml": first}), app.With("2.0.0", files{"templates/more.yaml": second}))
}

func TestCaseRecreateTwoProtocols(t *testing.T) {
	const (
		ports  = `ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}], `
		tcp    = `{name: tcp, port: 53}`
		udp    = `{name: udp, port: 53, protocol: UDP}`
		inside = "spec.template.spec.containers.0."
	)
	s := twoVersions(t,
		podless("Deployment", "dns", ``, ``, ports+`env: [{name: A, value: "1"}, {name: A, value: "2"}]`)+
			serviceWith("dns", `type: NodePort, ports: [`+tcp+`, `+udp+`]`),
		podless("Deployment", "dns", `strategy: {type: Recreate}`, ``, ports+`env: [{name: A, value: "3"}]`)+
			serviceWith("dns", `type: NodePort, ports: [`+udp+`]`))
	s.running("@-web", ``)
	nodePort := s.field("Service dns", "spec.ports.1.nodePort")
	s.patch("Deployment dns", `[{op: add, path: /spec/template/spec/containers/-, value: {name: sidecar, image: "example.test/sidecar:v1"}}]`)

	s.running("@-web", `version: 2.0.0`)
	s.has("Deployment dns", "spec.strategy", `{"type":"Recreate"}`)
	s.has("Deployment dns", inside+"ports", `[{"containerPort":53,"protocol":"TCP"},{"containerPort":53,"protocol":"UDP"}]`)
	s.has("Deployment dns", inside+"env", `[{"name":"A","value":"3"}]`)
	s.has("Deployment dns", "spec.template.spec.containers.1.name", "sidecar")
	s.has("Service dns", "spec.ports", `[{"name":"udp","nodePort":`+nodePort+`,"port":53,"protocol":"UDP","targetPort":53}]`)
}

func TestCaseFieldsInCustomList(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"crds/widget.yaml": widgetCRD(`routes: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}`),
		"templates/widget.yaml": `
apiVersion: "@.example.test/v1"
kind: Widget
metadata: {name: w, labels: {greeting: {{ .Values.greeting }} }, finalizers: [example.test/chart]}
spec: {size: 1, routes: [{host: a}, {host: {{ .Values.tag }} }]}
`}))
	s.running("@-web", ``)
	s.patch("Widget w", `[{op: add, path: /spec/routes/0/id, value: 7}, {op: add, path: /metadata/finalizers/-, value: example.test/controller}]`)
	s.running("@-web", `customvalues: {greeting: new}`)
	s.has("Widget w", "metadata.labels.greeting", "new")
	s.has("Widget w", "spec.routes", `[{"host":"a","id":7},{"host":"v1"}]`)

	// A repair spares it too, even one within the list.
	s.patch("Widget w", `[{op: replace, path: /spec/size, value: 2}, {op: replace, path: /spec/routes/1/host, value: edited}]`)
	s.gets("Widget w", "spec", `{"routes":[{"host":"a","id":7},{"host":"v1"}],"size":1}`)
	s.has("Widget w", "metadata.finalizers", `["example.test/chart","example.test/controller"]`)

	s.running("@-web", `customvalues: {tag: v2}`)
	s.has("Widget w", "spec.routes", `[{"host":"a"},{"host":"v2"}]`)
}

func TestCaseEmptyKeys(t *testing.T) {
	const meta = `metadata: {name: empty, labels: {greeting: {{ .Values.greeting }} }, annotations: {note: null}}`
	s := together(t, app.With("1.0.0", files{"templates/empty.yaml": `
apiVersion: v1
kind: ConfigMap
` + meta + `
data:
  always:
  later: {{ if eq .Values.greeting "hello" }}text{{ end }}
---
apiVersion: v1
kind: Secret
` + meta + `
data:
  encoded:
  filled:
stringData:
  plain:
`}))
	s.running("@-web", ``)
	s.patch("Secret empty", `stringData: {filled: x}`)
	s.running("@-web", `customvalues: {greeting: new}`)
	s.has("ConfigMap empty", "data", `{"always":"","later":""}`)
	s.has("Secret empty", "data", `{"encoded":"","filled":"eA==","plain":""}`)
	s.must(s.holds(s.field("Secret empty", "metadata.annotations"), `"note":""`))
	s.quietly("@-web")
}

func TestADefaultBlocksNoChange(t *testing.T) {
	const (
		port     = `ports: [{name: a, port: 80}], `
		balanced = port + `type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP`
		pod      = "spec.template.spec."
	)
	changes := []struct{ object, from, to, path, want string }{
		{"StatefulSet a", podless("StatefulSet", "a", ``, ``, ``), podless("StatefulSet", "a", `updateStrategy: {type: OnDelete}`, ``, ``),
			"spec.updateStrategy", `{"type":"OnDelete"}`},
		{"DaemonSet b", podless("DaemonSet", "b", ``, ``, ``), podless("DaemonSet", "b", `updateStrategy: {type: OnDelete}`, ``, ``),
			"spec.updateStrategy.type", "OnDelete"},
		{"Deployment c", podless("Deployment", "c", `strategy: {type: RollingUpdate}`, ``, `unheard: {of: 1}`),
			podless("Deployment", "c", `strategy: {type: Recreate}`, ``, `unheard: {of: 2}`), "spec.strategy", `{"type":"Recreate"}`},
		{"Deployment d", podless("Deployment", "d", ``, `volumes: [{name: v}]`, ``), podless("Deployment", "d", ``, `volumes: [{name: v, hostPath: {path: /v}}]`, ``),
			pod + "volumes.0.emptyDir", ""},
		{"Deployment e", podless("Deployment", "e", ``, ``, `livenessProbe: {httpGet: {port: 1}}, env: [{name: A, value: a}]`),
			podless("Deployment", "e", ``, ``, `livenessProbe: {grpc: {port: 1}}, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`),
			pod + "containers.0.livenessProbe.httpGet", ""},
		{"Deployment f", podless("Deployment", "f", ``, `serviceAccountName: old`, ``), podless("Deployment", "f", ``, ``, ``), pod + "serviceAccountName", ""},
		{"Deployment g", podless("Deployment", "g", ``, `serviceAccount: old`, ``), podless("Deployment", "g", ``, `serviceAccount: new`, ``), pod + "serviceAccountName", "new"},
		{"Service h", serviceWith("h", balanced), serviceWith("h", port), "spec.ports.0.nodePort", ""},
		{"Service i", serviceWith("i", balanced), serviceWith("i", `type: ExternalName, externalName: example.test`), "spec.clusterIP", ""},
		{"Service j", serviceWith("j", balanced), serviceWith("j", port+`type: NodePort`), "spec.healthCheckNodePort", ""},
		{"Service k", serviceWith("k", `type: ExternalName, externalName: example.test`), serviceWith("k", port+`type: NodePort`), "spec.type", "NodePort"},
		{"ReplicationController l", replicationController("old"), replicationController("new"), "spec.selector", `{"app":"new"}`},
	}
	var first, second string
	for _, c := range changes {
		first, second = first+c.from, second+c.to
	}
	s := twoVersions(t, first, second)
	s.ssc("@-web", ``)
	s.historyIs("@-web", "1:deployed")
	s.ssc("@-web", `version: 2.0.0`)
	s.historyIs("@-web", "1:superseded 2:deployed")
	for _, c := range changes {
		s.has(c.object, c.path, c.want)
	}
}

func init() { apiVersions["DaemonSet"] = "apps/v1" }

// replicationController leaves its selector to the server, which copies the Pod's labels.
func replicationController(label string) string {
	return `---
apiVersion: v1
kind: ReplicationController
metadata: {name: l}
spec: {replicas: 0, template: {metadata: {labels: {app: ` + label + `}}, spec: {containers: [{name: app, image: "example.test/app:v1"}]}}}
`
}

func TestADefaultOfAnOlderCRDBlocksNoChange(t *testing.T) {
	crd := func(more string) string {
		return widgetCRD(`store: {type: object, x-kubernetes-validations: [{rule: "!(has(self.disk) && has(self.bucket))"}], ` +
			`properties: {bucket: {type: string}, id: {type: string}, disk: {type: string` + more + `}, also: {type: string` + more + `}}}`)
	}
	s := together(t,
		app.With("1.0.0", files{"templates/crd.yaml": crd(`, default: ssd`), "templates/widget.yaml": widget("v1", "w", `store: {}`)}),
		app.With("2.0.0", files{"templates/crd.yaml": crd(``), "templates/widget.yaml": widget("v1", "w", `store: {}`)}),
		app.With("3.0.0", files{"templates/crd.yaml": crd(``), "templates/widget.yaml": widget("v1", "w", `store: {bucket: b}`)}))
	s.running("@-web", ``)
	s.patch("Widget w", `spec: {store: {id: theirs}}`)
	s.running("@-web", `version: 2.0.0`)
	s.has("Widget w", "spec.store.disk", "ssd")
	s.running("@-web", `version: 3.0.0`)
	s.has("Widget w", "spec.store", `{"also":"ssd","bucket":"b","id":"theirs"}`)

	// What somebody chose is no default, and is not removed to let a change through.
	s.running("@-web", `version: 2.0.0`)
	s.patch("Widget w", `spec: {store: {disk: chosen}}`)
	s.ssc("@-web", `version: 3.0.0`)
	s.reported("@-web", "the dry run refused", "spec.store")
	s.has("Widget w", "spec.store.disk", "chosen")
}

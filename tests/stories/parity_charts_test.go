package stories

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// paritySteps are an install and two upgrades.
const paritySteps = 3

// slot is a field of a generated object that a value fills.
type slot struct {
	key string
	// choices are values in YAML, with " | " between them. Any may also be missing, or null.
	choices string
	// merges is true if a choice is still valid when merged over another, so that the chart may have a default.
	merges bool
	// prints are the ways to print the value, with V for it. Without any, it is printed as JSON.
	prints []string
}

const (
	stringMaps = `{} | {a: x} | {a: z, b: x} | {a: ""} | {a: null, b: z} | {b: "1"} | {a: null}`
	texts      = `x | "" | "0" | "true" | 0 | 7 | 1.5 | 1.0 | 999999 | 1000000 | 12345678901 | -3 | false | "a b"`
	tcp53      = `{name: tcp, port: 53, protocol: TCP}`
	udp53      = `{name: udp, port: 53, protocol: UDP}`
	// setTwice marks the choices that server-side apply refuses even in an install.
	setTwice = "TWICE"
)

var asText = []string{`{{ V | quote }}`, `"{{ V }}"`, `{{ V | default "none" | toString | toJson }}`, `{{ toYaml V | quote }}`}

var slots = map[string]slot{
	"labels":      {key: "labels", choices: stringMaps, merges: true},
	"annotations": {key: "annotations", choices: stringMaps, merges: true},
	"podNotes":    {key: "annotations", choices: stringMaps, merges: true},
	"text":        {key: "text", choices: texts, merges: true, prints: asText},
	"bare":        {key: "bare", choices: `x | z | ""`, merges: true, prints: []string{`{{ V }}`}},
	"number": {key: "number", choices: `0 | 1 | 3 | 2.5 | 999999`, merges: true, prints: []string{
		`"{{ kindOf V }}"`, `"{{ gt (V | default 0.5) 1.0 }}"`, `{{ printf "%g" (V | default 0.5) | quote }}`, `"{{ add V 1 }}"`}},
	"encoded":    {key: "data", choices: `{} | {a: eA==} | {a: eg==, b: eA==} | {a: ""} | {a: null, b: eg==}`, merges: true},
	"binaryData": {key: "binaryData", choices: `{} | {c: eA==} | {c: null} | {c: "", d: eg==}`, merges: true},

	"deploymentStrategy": {key: "strategy", choices: `{} | {type: Recreate} | {type: RollingUpdate} | {type: Recreate, rollingUpdate: null} | ` +
		`{rollingUpdate: {maxSurge: 2}} | {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}}`},
	"statefulStrategy": {key: "updateStrategy", choices: `{} | {type: OnDelete} | {type: RollingUpdate} | {type: RollingUpdate, rollingUpdate: {partition: 1}}`},
	"daemonStrategy":   {key: "updateStrategy", choices: `{} | {type: OnDelete} | {type: RollingUpdate} | {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}`},
	"minReady":         {key: "minReadySeconds", choices: `0 | 5 | 7.0`, merges: true, prints: []string{`{{ V }}`, `{{ int V }}`}},
	"account":          {key: "serviceAccountName", choices: `one | two | ""`, merges: true},
	"nodeSelector":     {key: "nodeSelector", choices: stringMaps, merges: true},
	"tolerations":      {key: "tolerations", choices: `[] | [{operator: Exists}] | [{key: a, value: ""}, {key: a, value: b}]`, merges: true},
	"volumes": {key: "volumes", merges: true, choices: `[] | [{name: v}] | [{name: v, emptyDir: {medium: Memory}}] | [{name: v, configMap: {name: c}}] | ` +
		`[{name: w, hostPath: {path: /w}}, {name: v, secret: {secretName: c}}] | [{name: v, secret: {secretName: c, defaultMode: 256}}, {name: w, emptyDir: {}}]`},
	"spread": {key: "topologySpreadConstraints", merges: true, choices: `[{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}] | ` +
		`[{topologyKey: zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}, {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}] | []`},
	"args": {key: "args", choices: `[] | [a] | [a, a, ""] | [b, a]`, merges: true},
	"env": {key: "env", merges: true, choices: `[] | [{name: A, value: x}] | [{name: A, value: ""}, {name: B, value: z}] | [{name: B, value: null}, {name: A, value: z}] | ` +
		`[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}] | [{name: C}, {name: A, valueFrom: {secretKeyRef: {name: c, key: k}}}] | ` +
		`[{name: TWICE, value: x}, {name: A, value: x}, {name: TWICE, value: z}] | [{name: TWICE, value: z}]`},
	"containerPorts": {key: "ports", merges: true, choices: `[] | [{containerPort: 53}] | [{containerPort: 53, protocol: UDP}] | [{name: web, containerPort: 80}] | ` +
		`[{name: web, containerPort: 81}, {containerPort: 53}] | [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}] | ` +
		`[{name: udp, containerPort: 53, protocol: UDP}, {name: web, containerPort: 80}, {name: tcp, containerPort: 53, protocol: TCP}]`},
	"probe": {key: "livenessProbe", choices: `{httpGet: {port: 80}} | {httpGet: {port: web, path: /a}, periodSeconds: 3} | {exec: {command: [a]}} | ` +
		`{tcpSocket: {port: 80}, httpGet: null} | {grpc: {port: 80}, initialDelaySeconds: 0}`},
	"resources": {key: "resources", merges: true, choices: `{} | {limits: {cpu: 2}} | {requests: {cpu: 0.5, memory: 1024Mi}} | {limits: {memory: 2Gi}, requests: null} | {requests: {cpu: null}}`},
	"security":  {key: "securityContext", merges: true, choices: `{} | {runAsUser: 0} | {runAsUser: 1000000, runAsNonRoot: true} | {runAsUser: null, capabilities: {drop: [ALL]}}`},

	"serviceType": {key: "type", choices: `ClusterIP | NodePort | LoadBalancer | ""`, merges: true},
	"affinity":    {key: "sessionAffinity", choices: `None | ClientIP`, merges: true},
	"selector":    {key: "selector", choices: stringMaps, merges: true},
	"servicePorts": {key: "ports", prints: []string{`{{ V | default (list (dict "port" 80)) | toJson }}`}, merges: true,
		choices: `[{name: web, port: 80}] | [{name: web, port: 81, targetPort: web}] | [{name: web, port: 80, nodePort: null, targetPort: 8080}, ` + tcp53 + `] | ` +
			`[` + udp53 + `] | [` + tcp53 + `, ` + udp53 + `] | [` + udp53 + `, {name: web, port: 80}, ` + tcp53 + `]`},

	"budget":   {key: "maxUnavailable", choices: `0 | 1 | 50%`, merges: true},
	"selects":  {key: "selector", choices: `{} | {matchLabels: {a: x}} | {matchLabels: {b: z}} | {matchExpressions: [{key: a, operator: Exists}]}`, merges: true},
	"rules":    {key: "rules", choices: `[] | [{apiGroups: [""], resources: [pods], verbs: [get]}] | [{apiGroups: [""], resources: [pods], verbs: [get, list]}]`, merges: true},
	"size":     {key: "size", choices: `0 | 3 | 3.0 | 12345678901`, merges: true},
	"ratio":    {key: "ratio", choices: `0 | 0.25 | 2`, merges: true},
	"mode":     {key: "mode", choices: `fast | ""`, merges: true},
	"routes":   {key: "routes", choices: `[] | [{name: a}] | [{name: a, weight: 1}, {name: a, weight: 2}] | [{name: b, note: ""}, {name: a}]`, merges: true},
	"settings": {key: "settings", choices: `{} | {a: 1} | {a: {b: ""}, c: [1, 1]} | {a: {d: 2.5}} | {c: []}`, merges: true},
}

const (
	parityPod = `selector: {matchLabels: {app: NAME}}, <minReady>
    template: {metadata: {labels: {app: NAME}, <podNotes>},
      spec: {<account> <nodeSelector> <tolerations> <volumes> <spread>
        containers: [{name: app, image: "example.test/app:v1", <args> <env> <containerPorts> <probe> <resources> <security>}]}}`

	gadgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.parity.example.test}
spec:
  group: parity.example.test
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              id: {type: string}
              theirs: {type: string}
              size: {type: integer}
              ratio: {type: number}
              mode: {type: string, default: safe}
              routes: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
              settings: {type: object, x-kubernetes-preserve-unknown-fields: true}
`
)

// shape is a kind of object, with slots in its body. No shape runs a Pod.
type shape struct{ apiVersion, kind, body string }

var shapes = []shape{
	{"v1", "ConfigMap", `data: {fixed: x, <text> <bare> <number>}, <binaryData>`},
	{"v1", "Secret", `stringData: {<text> <bare>}, <encoded>`},
	{"v1", "Service", `spec: {<serviceType> <affinity> <selector> <servicePorts!>}`},
	{"apps/v1", "Deployment", `spec: {replicas: 0, paused: true, <deploymentStrategy> ` + parityPod + `}`},
	{"apps/v1", "StatefulSet", `spec: {replicas: 0, <statefulStrategy> ` + parityPod + `}`},
	{"apps/v1", "DaemonSet", `spec: {<daemonStrategy> ` + parityPod + `}`},
	{"policy/v1", "PodDisruptionBudget", `spec: {<budget> <selects>}`},
	{"rbac.authorization.k8s.io/v1", "Role", `<rules>`},
	{"parity.example.test/v1", "Gadget", `spec: {id: NAME, <size> <ratio> <mode> <routes> <settings>}`},
}

// sample is one generated object: a template, its part of values.yaml, and what happens to it at each step.
type sample struct {
	shape
	seed     int
	name     string
	template string
	defaults map[string]any
	values   [paritySteps]map[string]any
	// additions name what another writer adds before each upgrade.
	additions [paritySteps][]string
}

// slotMark is a slot in a shape's body. One with "!" is always printed.
var slotMark = regexp.MustCompile(`<(\w+)(!?)>`)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// generate gives a seed's objects. They depend on nothing but its arguments.
func generate(seed, helmVersion int) []*sample {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	samples := make([]*sample, 1+r.IntN(2))
	for i := range samples {
		o := &sample{shape: pick(r, shapes), seed: seed, name: fmt.Sprintf("seed%dx%d", seed, i), defaults: map[string]any{"enabled": true}}
		for step := range o.values {
			o.values[step] = map[string]any{"enabled": r.IntN(20) > 0}
			for _, a := range additions {
				if step > 0 && r.IntN(5) == 0 {
					o.additions[step] = append(o.additions[step], a.name)
				}
			}
		}
		body := fmt.Sprintf("{apiVersion: %s, kind: %s,\n  metadata: {name: NAME, <labels> <annotations>},\n  %s}", o.apiVersion, o.kind, o.body)
		body = slotMark.ReplaceAllStringFunc(strings.ReplaceAll(body, "NAME", o.name), func(mark string) string {
			m := slotMark.FindStringSubmatch(mark)
			return " " + o.fill(r, m[1], m[2] != "", helmVersion)
		})
		o.template = fmt.Sprintf("{{- $v := .Values.%s }}{{ if $v.enabled }}\n%s\n{{ end }}\n", o.name, body)
		samples[i] = o
	}
	return samples
}

// fill draws a slot's values, and returns the piece of template that prints them.
func (o *sample) fill(r *rand.Rand, name string, always bool, helmVersion int) string {
	field := slots[name]
	if !always && r.IntN(3) == 0 {
		return ""
	}
	draw := func(into map[string]any) {
		choice := pick(r, append(strings.Split(field.choices, " | "), "null", "missing"))
		if choice == "missing" || helmVersion == 4 && strings.Contains(choice, setTwice) {
			return
		}
		// Helm 3.19 drops a key that is null both in the defaults and in the values, and 3.22 keeps it.
		if defaults, isMap := o.defaults[name].(map[string]any); isMap && strings.Contains(jsonOf(defaults), "null") && strings.Contains(choice, ": null") {
			return
		}
		var value any
		if err := yaml.Unmarshal([]byte(choice), &value); err != nil {
			panic(fmt.Sprintf("the slot %s: %v", name, err))
		}
		into[name] = value
	}
	if field.merges && r.IntN(2) == 0 {
		draw(o.defaults)
	}
	for step, values := range o.values {
		if step == 0 || r.IntN(2) == 0 {
			draw(values)
		} else if was, ok := o.values[step-1][name]; ok {
			values[name] = was
		}
	}
	printed := `{{ toJson V }}`
	if field.prints != nil {
		printed = pick(r, field.prints)
	}
	entry := " " + field.key + ": " + strings.ReplaceAll(printed, "V", "$v."+name) + " , "
	if always {
		return entry
	}
	if helmVersion == 4 && o.kind == "Gadget" && name != "labels" && name != "annotations" {
		// Server-side apply refuses a null in a custom resource even in an install.
		entry = `{{ if not (kindIs "invalid" $v.` + name + `) }}` + entry + "{{ end }} "
	}
	return pick(r, []string{entry, "{{ if $v." + name + " }}" + entry + "{{ end }} ", `{{ if hasKey $v "` + name + `" }}` + entry + "{{ end }} "})
}

// theirs is the key or the name of all that the other writer adds.
const theirs = "theirs"

// additions are what another writer does. Each changes nothing that the chart sets, and so is no drift.
var additions = []struct {
	name string
	// in is the path of a map that gets a key, or of a list that gets item. Only its last step may be missing.
	in    string
	kinds string
	item  map[string]any
}{
	{name: "a label", in: "metadata/labels"},
	{name: "an annotation", in: "metadata/annotations"},
	{name: "a key", in: "data", kinds: "ConfigMap Secret"},
	{name: "a Pod annotation", in: "spec/template/metadata/annotations"},
	{name: "a variable", in: "spec/template/spec/containers/app/env", item: map[string]any{"name": theirs, "value": "x"}},
	{name: "a volume", in: "spec/template/spec/volumes", item: map[string]any{"name": theirs, "emptyDir": map[string]any{}}},
	{name: "a sidecar", in: "spec/template/spec/containers", item: map[string]any{"name": theirs, "image": "example.test/sidecar:v1"}},
	{name: "a field", in: "spec", kinds: "Gadget"},
	{name: "a field in a list", in: "spec/routes/a", kinds: "Gadget"},
}

package stories

import (
	"fmt"
	"strings"
)

// job is a Job whose image has the given tag. A tag that names no fate succeeds.
func job(name, tag, annotations string) string {
	return fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{ .Release.Name }}-%s"
  annotations: {%s}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: "example.test/job:%s"}]
`, name, annotations, tag)
}

// hook is a Job for the phases, named and tagged after the first, so that a story can decree its fate.
func hook(phases ...string) string {
	return job(phases[0], phases[0], `helm.sh/hook: "`+strings.Join(phases, ",")+`"`)
}

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %q}\ndata: {%s}\n", name, data)
}

func claim(name, annotations string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, annotations: {%s}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name, annotations)
}

const widgetCRDName = "CRD widgets.@.example.test"

// widgetCRD defines the story's own kind, Widget, with the given properties in
// its spec. The first version is the stored one; one that begins with "-" is not served.
func widgetCRD(properties string, versions ...string) string {
	crd := `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.@.example.test}
spec:
  group: "@.example.test"
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
`
	if len(versions) == 0 {
		versions = []string{"v1"}
	}
	for i, version := range versions {
		name, retired := strings.CutPrefix(version, "-")
		crd += fmt.Sprintf(`  - name: %s
    served: %t
    storage: %t
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}, %s} }
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, name, !retired, i == 0, properties)
	}
	return crd
}

func widget(version, name, spec string) string {
	return fmt.Sprintf("apiVersion: \"@.example.test/%s\"\nkind: Widget\nmetadata: {name: %s, namespace: \"@\"}\nspec: {%s}\n", version, name, spec)
}

const imagePath = "spec.template.spec.containers.0.image"

func setImage(tag string) string {
	return `[{op: replace, path: /spec/template/spec/containers/0/image, value: "example.test/app:` + tag + `"}]`
}

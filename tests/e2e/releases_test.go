package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// web serves its greeting, after a hook has run.
var web = chartserver.Chart{Name: "web", Version: "1.0.0", Files: chartserver.Files{"templates/all.yaml": `
apiVersion: batch/v1
kind: Job
metadata: {name: "{{ .Release.Name }}-prepare", annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: prepare, image: "` + busybox + `", command: [busybox, "true"]}]
---
apiVersion: v1
kind: Service
metadata: {name: "{{ .Release.Name }}"}
spec: {selector: {app: "{{ .Release.Name }}"}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  selector: {matchLabels: {app: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}"}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: web
        image: "` + busybox + `"
        command: [busybox, sh, -c, "echo {{ .Values.greeting }} >/index.html && busybox httpd -f -p 8080 -h /"]
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}
`}}

// publish runs a chart repository in the cluster, with the given charts and two versions of wheelhouse's own.
func (s *site) publish(hostNetwork bool, charts ...chartserver.Chart) {
	s.Helper()
	dir := s.TempDir()
	for _, chart := range charts {
		s.must(os.WriteFile(filepath.Join(dir, chart.Name+"-"+chart.Version+".tgz"), chart.Archive(), 0o600))
	}
	for _, version := range []string{"9.0.0", "9.1.0"} {
		s.helm("package", filepath.Join(s.charts, "shturval-services"), "--version", version, "--destination", dir)
	}
	s.helm("repo", "index", dir)
	entries, err := os.ReadDir(dir)
	s.must(err)
	var files []string
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		s.must(err)
		files = append(files, entry.Name()+": "+base64.StdEncoding.EncodeToString(content))
	}
	s.apply(fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: charts, namespace: %[1]s}, binaryData: {%[2]s}}
---
{apiVersion: v1, kind: Service, metadata: {name: charts, namespace: %[1]s}, spec: {selector: {app: charts}, ports: [{port: 80, targetPort: 18080}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: charts, namespace: %[1]s, labels: {app: charts}}
spec:
  hostNetwork: %[3]t
  terminationGracePeriodSeconds: 0
  tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
  volumes: [{name: charts, configMap: {name: charts}}]
  containers:
  - {name: charts, image: %[4]q, command: [busybox, httpd, -f, -p, "18080", -h, /charts], volumeMounts: [{name: charts, mountPath: /charts}]}
`, work, strings.Join(files, ", "), hostNetwork, busybox))
}

// register adds that repository by its address, which needs no DNS.
func (s *site) register() {
	s.Helper()
	address := s.kubectl("get service charts -o jsonpath={.spec.clusterIP} --namespace " + work)
	s.apply("{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: e2e}, spec: {url: 'http://" + address + "'}}")
}

// config is a service config for the chart web, with the fields of spec on top.
func (s *site) config(name, spec string) string {
	return fmt.Sprintf("{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s}, spec: %s}",
		name, s.overlay("{chart: web, version: 1.0.0, reponame: e2e, namespace: "+work+"}", spec))
}

// self applies wheelhouse's own service config, with settings on top of the installation's.
func (s *site) self(version, settings string) {
	s.Helper()
	s.apply(s.config("shturval-services", fmt.Sprintf("{chart: shturval-services, version: %s, namespace: %s, deletionPolicy: orphan, customvalues: %s}",
		version, own, s.overlay(s.values, settings))))
}

func (s *site) ready(name string) {
	s.Helper()
	s.eventually(func() error {
		_, err := s.plane.Done(s.Context(), name)
		return err
	})
}

// greet has the release shop say something new, and waits until its Pod does.
func (s *site) greet(greeting string, meanwhile ...func()) {
	s.Helper()
	s.apply(s.config("shop", "{serviceclass: store, customvalues: {greeting: "+greeting+"}}"))
	for _, do := range meanwhile {
		do()
	}
	s.ready("shop")
	s.says(greeting)
}

func (s *site) says(greeting string) {
	s.Helper()
	s.eventually(func() error {
		got, err := s.plane.Kubectl(s.Context(), "", "get", "--raw", "/api/v1/namespaces/"+work+"/services/shop:8080/proxy/")
		if err == nil && strings.TrimSpace(got) != greeting {
			err = fmt.Errorf("the shop says %q, want %q", got, greeting)
		}
		return err
	})
}

// pods are wheelhouse's own, apart from those that are being deleted.
func (s *site) pods() map[types.UID]corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.must(s.plane.Client.List(s.Context(), &list, client.InNamespace(own)))
	pods := map[types.UID]corev1.Pod{}
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			pods[pod.UID] = pod
		}
	}
	return pods
}

// replacing checks that a change ends with wheelhouse ready, on new Pods that never crashed, and with no pending revision.
func (s *site) replacing(change func()) {
	s.Helper()
	before := s.pods()
	change()
	s.ready("shturval-services")
	for uid, pod := range s.pods() {
		if _, old := before[uid]; old {
			s.Fatalf("%s was not replaced", pod.Name)
		}
	}
	s.neverCrashed()
	var history []struct{ Status string }
	s.must(json.Unmarshal([]byte(s.helm("history", "shturval-services", "--output", "json")), &history))
	if all := fmt.Sprint(history); strings.Contains(all, "pending") || history[len(history)-1].Status != "deployed" {
		s.Fatalf("the history of shturval-services is %s", all)
	}
}

func (s *site) neverCrashed() {
	s.Helper()
	for _, pod := range s.pods() {
		for _, container := range pod.Status.ContainerStatuses {
			if container.RestartCount > 0 {
				s.Fatalf("%s has restarted: %v", pod.Name, container.LastTerminationState.Terminated)
			}
		}
	}
}

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// stickyServers answer with their Pod's name. They start only once their generated Secret exists.
const stickyServers = `
apiVersion: v1
kind: ConfigMap
metadata: {name: sticky-ccsm, namespace: %[1]s, labels: {wheelhouse.dev/secrets: "true"}}
data: {secretdef: "sticky-ccsm: {entries: [{key: api_key, generator: alphanumeric}]}"}
---
apiVersion: v1
kind: Service
metadata: {name: sticky, namespace: %[1]s}
spec: {selector: {app: sticky, cloudcontrol.powerdns.com/rbp-service: "true"}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sticky, namespace: %[1]s, labels: {cloudcontrol.powerdns.com/rbp-primary: "true"}}
spec:
  replicas: 3
  selector: {matchLabels: {app: sticky}}
  template:
    metadata: {labels: {app: sticky}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: web
        image: %[2]q
        command: [busybox, sh, -c, "echo $HOSTNAME >/index.html && echo >/ready && busybox httpd -f -p 8080 -h /"]
        envFrom: [{secretRef: {name: sticky-ccsm}}]
        readinessProbe: {httpGet: {port: 8080, path: /ready}, periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 5}
`

// stickyClient logs who answers each of its requests to the Service's address.
const stickyClient = `
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: %[1]s}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: client
    image: %[2]q
    command: [busybox, sh, -c, "while :; do busybox timeout 2 busybox wget -q -O- http://%[3]s:8080/ 2>/errors; busybox usleep 50000; done"]
`

func TestAStickyService(t *testing.T) {
	s := open(t)
	s.install("{}")
	s.apply(fmt.Sprintf(stickyServers, work, busybox))
	s.kubectl("rollout status deployment/sticky --timeout " + patience.String() + " --namespace " + work)
	s.apply(fmt.Sprintf(stickyClient, work, busybox, s.kubectl("get service sticky -o jsonpath={.spec.clusterIP} --namespace "+work)))

	var answers []string
	// servers waits for 50 more answers from the last Pod that answered, and returns the Pods in their turns.
	servers := func(atLeast int) (turns []string) {
		before := len(answers)
		s.eventually(func() error {
			log, err := s.plane.Kubectl(s.Context(), "", "logs", "client", "--namespace", work)
			answers = strings.Fields(log)
			turns = slices.Compact(slices.Clone(answers))
			if err == nil && (len(turns) < atLeast || len(answers)-max(before, slices.Index(answers, turns[len(turns)-1])) < 50) {
				err = fmt.Errorf("%d answers so far, from %v", len(answers), turns)
			}
			return err
		})
		return turns
	}
	first := servers(1)
	if len(first) != 1 {
		t.Fatalf("the requests reached %v, want one Pod", first)
	}
	s.kubectl("exec " + first[0] + " --namespace " + work + " -- busybox rm /ready")
	servers(2)
	// The Pod's recovery is no reason to move back.
	s.kubectl("exec " + first[0] + " --namespace " + work + " -- busybox touch /ready")
	s.kubectl("wait --for condition=Ready pod/" + first[0] + " --namespace " + work)
	if turns := servers(2); len(turns) != 2 {
		t.Fatalf("the requests reached %v in turn, want one move", turns)
	}
	t.Logf("%d requests were answered, by %v in turn", len(answers), slices.Compact(slices.Clone(answers)))
}

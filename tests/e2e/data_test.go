package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

const (
	volume         = "wheelhouse-e2e"
	rollbackWithin = 5 * time.Second
)

// keeper serves the first greeting that its volume was given. Without
// persistence it has no claim, and each Pod begins with an empty folder.
var keeper = web.With(web.Version, chartserver.Files{"templates/all.yaml": `
{{- if .Values.persistence }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}-data"}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", volumeName: ` + volume + `, resources: {requests: {storage: 1Mi}}}
{{- end }}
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
  # A rolling update would keep the old Pod, and leave a rollback nothing to bring back.
  strategy: {type: Recreate}
  selector: {matchLabels: {app: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}"}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: data
        {{- if .Values.persistence }}
        persistentVolumeClaim: {claimName: "{{ .Release.Name }}-data"}
        {{- else }}
        emptyDir: {}
        {{- end }}
      containers:
      - name: web
        {{- if .Values.broken }}
        image: example.test/missing:v2
        imagePullPolicy: Never
        {{- else }}
        image: "` + busybox + `"
        {{- end }}
        command: [busybox, sh, -c, "test -e /data/index.html || echo {{ .Values.greeting }} >/data/index.html; busybox httpd -f -p 8080 -h /data"]
        volumeMounts: [{name: data, mountPath: /data}]
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}
`})

const persistence = `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: persistence},
spec: {shturvalServiceConfigName: shop, customvalues: {persistence: true}}}`

func TestDataOutlivesADeletedPatchAndARollback(t *testing.T) {
	s := open(t)
	binary, err := parts.Wheelhouse(t.Context())
	s.must(err)
	s.publish(false, keeper)
	s.install("{}")
	s.register()
	s.provision()
	claim := func() string {
		return s.kubectl("get pvc shop-data -o jsonpath={.metadata.uid}{.metadata.deletionTimestamp} --namespace " + work)
	}
	s.step("a patch gives the release a volume, and its Pod writes a file", func() {
		s.apply(persistence)
		s.greet("first")
	})
	before := claim()

	s.step("deleting the patch waits for a person", func() {
		s.kubectl("delete ssp persistence")
		s.eventually(func() error {
			_, err := s.plane.Done(s.Context(), "shop")
			if said := fmt.Sprint(err); !strings.Contains(said, "WaitingApproval") || !strings.Contains(said, "shop-data") {
				return fmt.Errorf("want a wait for approval that names the claim, got: %w", err)
			}
			return nil
		})
		s.says("first")
	})
	s.step("with the patch back, a new Pod finds the file", func() {
		s.apply(persistence)
		s.apply(s.config("shop", "customvalues: {greeting: second}"))
		s.ready("shop")
		s.eventually(func() error { return s.onlyPod(busybox, "second", corev1.ConditionTrue) })
		s.says("first")
	})
	s.step("an upgrade to a broken image takes the shop down", func() {
		s.apply(s.config("shop", "customvalues: {greeting: third, broken: true}"))
		s.eventually(func() error { return s.onlyPod("example.test/missing:v2", "third", corev1.ConditionFalse) })
	})
	s.step("a rollback brings the old Pod back", func() {
		var printed bytes.Buffer
		rollback := s.plane.Tool(s.Context(), binary, "rollback", "shop", "--yes")
		rollback.Stdout, rollback.Stderr = &printed, &printed
		asked := time.Now()
		s.must(rollback.Start())
		var took time.Duration
		back := make(chan error, 1)
		go func() {
			err := cluster.Eventually(s.Context(), patience, func() error { return s.onlyPod(busybox, "second", corev1.ConditionTrue) })
			took = time.Since(asked)
			back <- err
		}()
		if err := rollback.Wait(); err != nil {
			t.Fatalf("wheelhouse rollback: %v\n%s", err, &printed)
		}
		s.must(<-back)
		t.Logf("the old Pod was ready %s after the command began", took.Round(10*time.Millisecond))
		if took > rollbackWithin {
			t.Errorf("that is more than %s", rollbackWithin)
		}
		s.says("first")
	})
	if after := claim(); after != before {
		t.Errorf("the claim went from %s to %s", before, after)
	}
}

// provision makes a volume of an empty folder on a node. It binds to one claim
// only, so a claim that was deleted and made again would leave its Pod pending.
func (s *site) provision() {
	s.Helper()
	host := s.kubectl("get node " + s.kubectl("get pod charts -o jsonpath={.spec.nodeName} --namespace "+work) +
		` -o jsonpath={.metadata.labels.kubernetes\.io/hostname}`)
	s.apply(fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  persistentVolumeReclaimPolicy: Retain
  hostPath: {path: /run/%[1]s-%[2]s, type: DirectoryOrCreate}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[3]q]}]}]}}`,
		volume, rand.Text(), host))
	// It goes once its claim has gone with the namespace.
	s.Cleanup(func() { _, _ = s.plane.Kubectl(context.Background(), "", "delete", "pv", volume, "--wait=false") })
}

// onlyPod returns nil if the shop has one Pod, with the given image, greeting and readiness.
func (s *site) onlyPod(image, greeting string, ready corev1.ConditionStatus) error {
	var pods corev1.PodList
	if err := s.plane.Client.List(s.Context(), &pods, client.InNamespace(work), client.MatchingLabels{"app": "shop"}); err != nil {
		return err
	}
	if len(pods.Items) != 1 {
		return fmt.Errorf("the shop has %d Pods", len(pods.Items))
	}
	pod := pods.Items[0]
	if web := pod.Spec.Containers[0]; web.Image != image || !strings.Contains(fmt.Sprint(web.Command), greeting) {
		return fmt.Errorf("%s runs %s with %q", pod.Name, web.Image, web.Command)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == ready {
			return nil
		}
	}
	return fmt.Errorf("%s does not have Ready=%s", pod.Name, ready)
}

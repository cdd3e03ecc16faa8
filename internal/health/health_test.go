package health

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// object is at generation 2, unless its fields say otherwise.
func object(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	version, kind, _ := strings.Cut(kind, " ")
	obj.SetAPIVersion(version)
	obj.SetKind(kind)
	obj.SetGeneration(2)
	return obj
}

func TestAssess(t *testing.T) {
	const (
		deploy, sts, ds = "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet"
		job, pod, claim = "batch/v1 Job", "v1 Pod", "v1 PersistentVolumeClaim"
		custom, crd     = "example.test/v1 Deployment", "apiextensions.k8s.io/v1 CustomResourceDefinition"
		twoUp           = "observedGeneration: 2, replicas: 2, readyReplicas: 2, availableReplicas: 2"
		twoNodes        = "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2"
		rollout         = "does not have all its Pods up to date"
	)
	read := func(_ context.Context, ref kube.Ref) (*unstructured.Unstructured, error) {
		if ref.Name == "missing" {
			return nil, nil
		}
		return object(t, "storage.k8s.io/v1 StorageClass", "volumeBindingMode: "+ref.Name), nil
	}
	for name, tt := range map[string]struct {
		kind, fields, problem string
		failed                bool
	}{
		"rolled out":               {kind: deploy, fields: "spec: {replicas: 2}, status: {updatedReplicas: 2, " + twoUp + "}"},
		"not yet seen":             {kind: deploy, fields: "spec: {replicas: 0}, status: {observedGeneration: 1}", problem: rollout},
		"scaled to zero":           {kind: deploy, fields: "spec: {replicas: 0}, status: {observedGeneration: 2}"},
		"an old Pod is left":       {kind: deploy, fields: "spec: {replicas: 1}, status: {updatedReplicas: 1, " + twoUp + "}", problem: rollout},
		"paused halfway":           {kind: deploy, fields: "spec: {replicas: 1, paused: true}, status: {" + twoUp + "}"},
		"paused with too few":      {kind: deploy, fields: "spec: {replicas: 3, paused: true}, status: {" + twoUp + "}", problem: "is paused"},
		"past its deadline":        {kind: deploy, fields: "spec: {replicas: 1}, status: {observedGeneration: 2, conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}", problem: "deadline"},
		"an old deadline":          {kind: deploy, fields: "spec: {replicas: 1}, status: {observedGeneration: 1, conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}", problem: rollout},
		"over quota":               {kind: "v1 ReplicationController", fields: "spec: {replicas: 1}, status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}", problem: "cannot create its Pods: quota"},
		"a ReplicaSet":             {kind: "apps/v1 ReplicaSet", fields: "spec: {replicas: 2}, status: {" + twoUp + "}"},
		"partition reached":        {kind: sts, fields: "spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 1, " + twoUp + "}"},
		"partition not reached":    {kind: sts, fields: "spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {" + twoUp + "}", problem: rollout},
		"partition past the end":   {kind: sts, fields: "spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 9}}}, status: {" + twoUp + "}"},
		"not ready for long":       {kind: sts, fields: "spec: {replicas: 1, minReadySeconds: 9}, status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1}", problem: "minReadySeconds"},
		"no nodes":                 {kind: ds, fields: "status: {observedGeneration: 2}"},
		"nodes not yet counted":    {kind: ds, problem: rollout},
		"one node is down":         {kind: ds, fields: "status: {updatedNumberScheduled: 2, numberAvailable: 1, " + twoNodes + "}", problem: rollout},
		"old daemons":              {kind: ds, fields: "status: {numberAvailable: 2, " + twoNodes + "}", problem: rollout},
		"old daemons, OnDelete":    {kind: ds, fields: "spec: {updateStrategy: {type: OnDelete}}, status: {numberAvailable: 2, " + twoNodes + "}"},
		"dead daemons, OnDelete":   {kind: ds, fields: "spec: {updateStrategy: {type: OnDelete}}, status: {" + twoNodes + "}", problem: "OnDelete"},
		"a Job has started":        {kind: job, fields: "status: {active: 1}", problem: "has not finished"},
		"its Pods are stopping":    {kind: job, fields: "status: {conditions: [{type: SuccessCriteriaMet, status: 'True'}]}", problem: "has not finished"},
		"it is bound to fail":      {kind: job, fields: "status: {conditions: [{type: FailureTarget, status: 'True', reason: DeadlineExceeded}]}", problem: "has failed: DeadlineExceeded", failed: true},
		"it is being cleaned up":   {kind: job, fields: "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {conditions: [{type: Complete, status: 'True'}]}"},
		"shipped suspended":        {kind: job, fields: "spec: {suspend: true}"},
		"suspended halfway":        {kind: job, fields: "spec: {suspend: true}, status: {startTime: '2026-01-01T00:00:00Z'}", problem: "is suspended"},
		"no parallelism":           {kind: job, fields: "spec: {parallelism: 0}, status: {startTime: '2026-01-01T00:00:00Z'}"},
		"a Pod is done":            {kind: pod, fields: "status: {phase: Succeeded}"},
		"its node is lost":         {kind: pod, fields: "status: {phase: Unknown}", problem: "is not ready"},
		"it was evicted":           {kind: pod, fields: "status: {phase: Failed, reason: Evicted}", problem: "has failed: Evicted", failed: true},
		"awaits a consumer":        {kind: claim, fields: "spec: {storageClassName: WaitForFirstConsumer}"},
		"awaits a provisioner":     {kind: claim, fields: "spec: {storageClassName: Immediate}", problem: "has given it no volume"},
		"awaits a class":           {kind: claim, fields: "spec: {storageClassName: missing}", problem: "does not exist"},
		"awaits a named volume":    {kind: claim, fields: "spec: {storageClassName: WaitForFirstConsumer, volumeName: one}", problem: "PersistentVolume one"},
		"has no class":             {kind: claim, problem: "has no StorageClass"},
		"a volume is free":         {kind: "v1 PersistentVolume", fields: "status: {phase: Available}"},
		"a volume has failed":      {kind: "v1 PersistentVolume", fields: "status: {phase: Failed, message: no deleter}", problem: "no deleter", failed: true},
		"a namespace is going":     {kind: "v1 Namespace", fields: "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", problem: "is being deleted"},
		"an APIService is new":     {kind: "apiregistration.k8s.io/v1 APIService", problem: "is not available"},
		"a CRD is established":     {kind: crd, fields: "status: {conditions: [{type: Established, status: 'True'}]}"},
		"its names are taken":      {kind: crd, fields: "status: {conditions: [{type: NamesAccepted, status: 'False', message: in use}, {type: Established, status: 'True'}]}", problem: "in use"},
		"no status":                {kind: custom},
		"a status that is a word":  {kind: custom, fields: "status: fine"},
		"conditions that are text": {kind: custom, fields: "status: {conditions: [fine, 1, null]}"},
		"a stale condition":        {kind: custom, fields: "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", problem: "older than its spec"},
		"one fresh condition":      {kind: custom, fields: "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}, {type: Synced, status: 'True', observedGeneration: 2}]}"},
		"conditions by type":       {kind: custom, fields: "status: {conditions: {Ready: {status: false, message: down}}}", problem: "is not ready: down"},
		"a log of conditions":      {kind: custom, fields: "status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: '2025'}, {type: Ready, status: 'true', lastTransitionTime: '2026'}]}"},
		"stalled":                  {kind: custom, fields: "status: {conditions: [{type: Ready, status: 'True'}, {type: Stalled, status: 'True', reason: Stuck}]}", problem: "Stuck"},
		"not available":            {kind: custom, fields: "status: {conditions: [{type: Available, status: 'False', reason: NoPods}]}", problem: "is not available: NoPods"},
		"a hash as generation":     {kind: custom, fields: "status: {observedGeneration: 7b9f}"},
		"a hash of digits":         {kind: custom, fields: "status: {observedGeneration: '78495867'}"},
		"not yet observed":         {kind: custom, fields: "status: {observedGeneration: -1}", problem: "older"},
		"never filled in":          {kind: custom, fields: "status: {observedGeneration: 0, conditions: [{type: Ready, status: 'True'}]}"},
		"no status subresource":    {kind: custom, fields: "metadata: {managedFields: [{fieldsV1: {'f:status': {'f:observedGeneration': {}}}}]}, status: {observedGeneration: 1}"},
		"a status subresource":     {kind: custom, fields: "metadata: {managedFields: [{subresource: status, fieldsV1: {'f:status': {'f:observedGeneration': {}}}}]}, status: {observedGeneration: 1}", problem: "older"},
	} {
		got, err := Rules{}.Assess(t.Context(), object(t, tt.kind, tt.fields), read)
		if err != nil || got.Healthy() != (tt.problem == "") || !strings.Contains(got.Problem, tt.problem) || got.Failed != tt.failed {
			t.Errorf("%s: got %+v and %v, want %q and failed: %t", name, got, err, tt.problem, tt.failed)
		}
	}
}

func TestAHookRunsUntilItsPodsHaveEnded(t *testing.T) {
	for _, fields := range []string{
		"spec: {suspend: true}", "spec: {parallelism: 0}",
		"status: {conditions: [{type: FailureTarget, status: 'True'}]}", "status: {conditions: [{type: SuccessCriteriaMet, status: 'True'}]}",
	} {
		if got := AssessRun(object(t, "batch/v1 Job", fields)); got.Healthy() || got.Failed {
			t.Errorf("%s: got %+v, want it to be waited for", fields, got)
		}
	}
}

func TestOnlyAWorkloadsOwnLivingPodsAreItsCause(t *testing.T) {
	web := object(t, "apps/v1 Deployment", "metadata: {name: web}")
	for fields, want := range map[string]bool{
		"{kind: ReplicaSet, name: web-1f, controller: true}]}, status: {phase: Running":    true,
		"{kind: ReplicaSet, name: web-1f, controller: true}]}, status: {phase: Failed":     false,
		"{kind: Job, name: web-migrate, controller: true}]}, status: {phase: Running":      false,
		"{kind: ReplicaSet, name: worker-1f, controller: true}]}, status: {phase: Running": false,
	} {
		var pod corev1.Pod
		obj := object(t, "v1 Pod", "metadata: {ownerReferences: ["+fields+", containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}")
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod); err != nil {
			t.Fatal(err)
		}
		if got := Controls(web, &pod) && Diagnose([]corev1.Pod{pod}) != ""; got != want {
			t.Errorf("%s: is a cause: %t, want %t", fields, got, want)
		}
	}
}

// Package actions is what a person can ask of a release, from the command line
// or the web page: when it may be asked, what it does, and the annotations that ask.
package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Annotations are the values to write. nil removes one.
type Annotations map[string]*string

// Annotate writes annotations of a cluster-scoped object.
func Annotate(ctx context.Context, c *kube.Client, resource schema.GroupVersionResource, name string, values Annotations) error {
	patch, _ := json.Marshal(map[string]map[string]Annotations{"metadata": {"annotations": values}}) // strings always encode
	_, err := c.Metadata.Resource(resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// Reconcile asks for a new look.
func Reconcile(now time.Time) Annotations {
	return Annotations{api.AnnotationReconcile: new(now.UTC().Format(time.RFC3339Nano))}
}

// Rollback asks for a return to a revision.
func Rollback(revision int, now time.Time) Annotations {
	return Annotations{api.AnnotationRollback: new(serviceconfig.RollbackRequest(revision, now))}
}

// Abort asks to end the operation under way.
func Abort(now time.Time) Annotations {
	return Annotations{api.AnnotationAbort: new(now.UTC().Format(time.RFC3339Nano))}
}

// Resuming lifts a suspension in the same write if resume is true, so the waiting input gets no turn in between.
func (a Annotations) Resuming(resume bool) Annotations {
	if resume {
		a[api.AnnotationSuspend] = nil
	}
	return a
}

// Resume removes only the requests that were read, so a request that is made during the question stays.
func Resume(ssc *api.ShturvalServiceConfig) Annotations {
	values := Annotations{}
	for _, key := range []string{api.AnnotationSuspend, api.AnnotationRollback, api.AnnotationAbort} {
		if _, there := ssc.Annotations[key]; there {
			values[key] = nil
		}
	}
	return values
}

// Approve approves a plan, unless another one waits by now.
func Approve(ssc *api.ShturvalServiceConfig, id string) (Annotations, error) {
	switch waits := ssc.Status.PendingPlan; {
	case waits == "":
		return nil, fmt.Errorf("no plan of %s waits for approval; see `wheelhouse why %[1]s`", ssc.Name)
	case waits != id:
		return nil, fmt.Errorf("the plan that waits is %s, not %s; read it with `wheelhouse plan %s`", waits, id, ssc.Name)
	}
	return Annotations{api.AnnotationApprove: &id}, nil
}

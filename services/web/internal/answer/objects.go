package answer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/actions"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/present"
)

// What is read at most: of a workload, of a namespace, and of a log.
const (
	podsRead   = 500
	eventsRead = 2000
	logLines   = 500
	logBytes   = 1 << 20
)

// How many Events are sent.
const eventsOfObject, eventsOfRelease = 5, 50

var namedHook = regexp.MustCompile(`hook (Job|Pod) ([a-z0-9-]+)/([\w.-]*\w)`)

// ListObjects gives a release's objects and hooks, down to their Pods.
func (s *Server) ListObjects(ctx context.Context, request *webv1.ListObjectsRequest) (*webv1.ListObjectsResponse, error) {
	about, err := subject(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	response := &webv1.ListObjectsResponse{}
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(response.Problems, func(p *webv1.Problem) bool { return p.Message == present.Problem(err).Message }) {
			response.Problems = append(response.Problems, present.Problem(err))
		}
	}
	hooks := hooksOf(ctx, about)
	for i, j := range overview.Judge(ctx, about.Kube, about.SSC, append(hooks, kube.ParseInventory(about.SSC.Status.Inventory)...)) {
		if i < len(hooks) && j.Live == nil && j.Err == nil {
			continue // a hook may be deleted when it ends
		}
		pods, err := podsOf(ctx, about.Kube, j.Live)
		note(err)
		response.Objects = append(response.Objects, present.Object(j, i < len(hooks), pods))
	}
	present.SortObjects(response.Objects)

	events := &eventReader{kube: about.Kube, byNamespace: map[string]map[string][]corev1.Event{}}
	for _, object := range response.Objects {
		for _, o := range append([]*webv1.KubeObject{object}, object.Pods...) {
			found, err := events.about(ctx, o)
			o.Events = present.Events(found, eventsOfObject)
			note(err)
		}
	}
	return response, nil
}

// hooksOf takes them from the newest Helm record and, for a person who may not read that, from the status.
func hooksOf(ctx context.Context, about actions.Subject) (hooks []kube.Ref) {
	if release, _ := about.Open(ctx); len(release.History) > 0 {
		hooks = kube.ParseInventory(release.History.Last().Metadata.Hooks)
	}
	if install := meta.FindStatusCondition(about.SSC.Status.Conditions, api.ConditionInstall); install != nil {
		for _, m := range namedHook.FindAllStringSubmatch(install.Message, -1) {
			ref := kube.CoreRef(m[1], m[2], m[3])
			if ref.Kind == health.Job.Kind {
				ref.Group = health.Job.Group
			}
			if !slices.Contains(hooks, ref) {
				hooks = append(hooks, ref)
			}
		}
	}
	return hooks
}

// podsOf returns the Pods of a workload, or the object itself if it is a Pod.
func podsOf(ctx context.Context, c *kube.Client, obj *unstructured.Unstructured) ([]corev1.Pod, error) {
	if obj == nil {
		return nil, nil
	}
	if kind := obj.GroupVersionKind().GroupKind(); kind == health.Pod {
		var pod corev1.Pod
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod)
		return []corev1.Pod{pod}, err
	} else if !health.RunsPods(kind) {
		return nil, nil
	}
	selector, err := health.PodSelector(obj)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = c.List(ctx, &pods, client.InNamespace(obj.GetNamespace()), client.MatchingLabelsSelector{Selector: selector}, client.Limit(podsRead))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !health.Controls(obj, &pod) }), err
}

// eventReader lists the Events of each namespace once.
type eventReader struct {
	kube        *kube.Client
	byNamespace map[string]map[string][]corev1.Event
}

func (r *eventReader) about(ctx context.Context, o *webv1.KubeObject) (_ []corev1.Event, err error) {
	if o.Namespace != "" && r.byNamespace[o.Namespace] == nil {
		var list corev1.EventList
		if err = r.kube.List(ctx, &list, client.InNamespace(o.Namespace), client.Limit(eventsRead)); list.Continue != "" {
			err = fmt.Errorf("the namespace %s has more than %d Events, so some are left out", o.Namespace, eventsRead)
		}
		byObject := map[string][]corev1.Event{}
		for _, e := range list.Items {
			key := e.InvolvedObject.Kind + " " + e.InvolvedObject.Name
			byObject[key] = append(byObject[key], e)
		}
		r.byNamespace[o.Namespace] = byObject
	}
	return r.byNamespace[o.Namespace][o.Kind+" "+o.Name], err
}

// ListEvents gives a service config's own Events. It has no namespace, so they are in the default one.
func (s *Server) ListEvents(ctx context.Context, request *webv1.ListEventsRequest) (*webv1.ListEventsResponse, error) {
	about, err := subject(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	var list corev1.EventList
	err = about.Kube.List(ctx, &list, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"involvedObject.uid": string(about.SSC.UID)})
	return &webv1.ListEventsResponse{Events: present.Events(list.Items, eventsOfRelease)}, err
}

// GetLog reads the end of a container's log.
func (s *Server) GetLog(ctx context.Context, request *webv1.GetLogRequest) (*webv1.GetLogResponse, error) {
	c := login.Of(ctx).Kube
	core, err := typedcorev1.NewForConfigAndClient(c.Config, c.HTTP)
	if err != nil {
		return nil, err
	}
	text, err := endOfLog(func(lines int64) ([]byte, error) {
		result := core.Pods(request.GetNamespace()).GetLogs(request.GetPod(), &corev1.PodLogOptions{
			Container: request.GetContainer(), Previous: request.GetPrevious(), TailLines: &lines, LimitBytes: new(int64(logBytes)),
		}).Do(ctx)
		text, err := result.Raw()
		return text, cmp.Or(result.Error(), err)
	})
	return &webv1.GetLogResponse{Text: strings.ToValidUTF8(text, "\uFFFD")}, err
}

// endOfLog asks for fewer lines until they fit. At its limit the kubelet drops the newest, which say why a program died.
func endOfLog(read func(lines int64) ([]byte, error)) (string, error) {
	for lines := int64(logLines); ; lines /= 5 {
		text, err := read(lines)
		switch {
		case err != nil || len(text) < logBytes:
			return string(text), err
		case lines < 5:
			return string(text) + "\n[The rest is left out; read it with kubectl logs]", nil
		}
	}
}

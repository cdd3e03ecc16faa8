package apply

import (
	"errors"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// dropStaleDefaults removes from a merged struct what the server derived from a value that the chart has changed.
func dropStaleDefaults(of reflect.Type, original, desired, merged map[string]any) {
	switch of {
	case reflect.TypeFor[appsv1.StatefulSetUpdateStrategy]():
		if desired["type"] == string(appsv1.OnDeleteStatefulSetStrategyType) && desired["rollingUpdate"] == nil {
			delete(merged, "rollingUpdate")
		}
	case reflect.TypeFor[corev1.ReplicationControllerSpec]():
		const labels = "/template/metadata/labels"
		if desired["selector"] == nil && !reflect.DeepEqual(valueAt(original, labels), valueAt(desired, labels)) {
			delete(merged, "selector")
		}
	case reflect.TypeFor[corev1.PodSpec]():
		// The server fills each of these from the other, and so would bring the old account back.
		for key, alias := range map[string]string{"serviceAccountName": "serviceAccount", "serviceAccount": "serviceAccountName"} {
			was, _ := original[key].(string)
			if was != "" && desired[key] != was && desired[alias] == nil {
				delete(merged, alias)
			}
		}
	}
}

// retry says what a merge leaves out, after the server has refused an earlier one. Its zero value leaves out nothing.
type retry struct {
	// scopes are JSON pointers. At and below them, the fields go that the chart does not set and nobody else has set.
	scopes []string
	// broad is true if the scopes may hold more than what was refused.
	broad bool
	// overrule lets the fields and items of others go too.
	overrule bool
}

func (r retry) within(pointer string) bool {
	return slices.ContainsFunc(r.scopes, func(scope string) bool { return strings.HasPrefix(pointer+"/", scope+"/") })
}

func (r retry) overrules(pointer string) bool { return r.overrule && r.within(pointer) }

// clears reports whether a field that the chart does not set must go.
func (r retry) clears(pointer string, live Object) bool {
	if !r.within(pointer) {
		return false
	}
	// A default is held by whoever wrote the object when it was filled in, or by nobody.
	ofRelease := func(manager string) bool { return manager == kube.ExecutorManager || kube.IsHelm(manager) }
	return r.overrule || len(live.GetManagedFields()) > 0 && kube.LastWrite(live, ofRelease, splitPointer(pointer)...) == nil
}

var (
	// fieldStep matches a step of a path such as spec.ports[0].name.
	fieldStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)
	// inItem matches a pointer into an item of a list, and gives the innermost list.
	inItem = regexp.MustCompile(`^(.*)/\d+(/|$)`)
)

// retriesAfter returns the merges to try after a refusal, each leaving out more than the one before.
//
// A default that the server filled in may not fit what the chart now says. And
// somebody's edit may clash with the chart's own value once that is put back:
// two ports then have one name, or a probe has two handlers.
func retriesAfter(refusal error) []retry {
	var status apierrors.APIStatus
	if !errors.As(refusal, &status) || status.Status().Details == nil || aboutLiveState.MatchString(refusal.Error()) {
		return nil
	}
	var fields, parents, clashes []string
	for _, cause := range status.Status().Details.Causes {
		var field string
		for _, step := range fieldStep.FindAllStringSubmatch(cause.Field, -1) {
			field += "/" + escaper.Replace(step[1]+step[2])
		}
		// Elsewhere a field that nobody holds need not be a default: a Secret's key, for one, may have come as stringData.
		if strings.HasPrefix(field+"/", "/spec/") {
			fields, parents = append(fields, field), append(parents, path.Dir(field))
		}
		list := inItem.FindStringSubmatch(field)
		switch {
		case list == nil:
		case cause.Type == metav1.CauseTypeFieldValueDuplicate:
			clashes = append(clashes, list[1])
		case strings.Contains(cause.Message, "may not"):
			clashes = append(clashes, path.Dir(field))
		}
	}
	return []retry{{scopes: fields, broad: true}, {scopes: parents, broad: true}, {scopes: clashes, overrule: true}}
}

// mostCandidates bounds the requests that look for the one field which is in the way.
const mostCandidates = 16

// oneByOne returns a merge for each field, which leaves out that alone.
func oneByOne(fields []string) (tries []retry) {
	for _, field := range fields[:min(len(fields), mostCandidates)] {
		tries = append(tries, retry{scopes: []string{field}})
	}
	return tries
}

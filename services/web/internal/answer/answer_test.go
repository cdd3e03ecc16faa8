package answer

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"connectrpc.com/connect"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/actions"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

func TestALogKeepsItsEndOrSaysThatItIsCut(t *testing.T) {
	for width, want := range map[int]string{80: "FATAL", 4000: "FATAL", 100_000: "FATAL", logBytes: "kubectl logs]"} {
		text, err := endOfLog(func(lines int64) ([]byte, error) {
			tail := strings.Repeat("x", min(width*int(lines), logBytes)) + "FATAL"
			return []byte(tail[:min(len(tail), logBytes)]), nil
		})
		if err != nil || !strings.HasSuffix(text, want) {
			t.Errorf("lines of %d bytes end in %q, %v", width, text[max(len(text)-20, 0):], err)
		}
	}
}

func TestAnActionOnASourceSaysWhatItDoesOrIsRefused(t *testing.T) {
	for _, tt := range []struct {
		action     webv1.Action
		suspended  bool
		plan, want string
	}{
		{webv1.Action_ACTION_RECONCILE, false, "", "looks for a new commit"},
		{webv1.Action_ACTION_RECONCILE, true, "", "aborted: base is suspended"},
		{webv1.Action_ACTION_RESUME, true, "", "The latest commit of base is applied"},
		{webv1.Action_ACTION_RESUME, false, "", "aborted: base has nothing to resume"},
		{webv1.Action_ACTION_APPROVE, false, "waits", "The whole commit 77d02ab"},
		{webv1.Action_ACTION_APPROVE, true, "waits", "until base is resumed"},
		{webv1.Action_ACTION_APPROVE, false, "earlier", "aborted: the plan earlier"},
	} {
		source := &v1alpha1.Source{Status: v1alpha1.SourceStatus{PendingPlan: "waits", LatestCommit: "77d02ab" + strings.Repeat("0", 33), Latest: &v1alpha1.CommitDetails{}}}
		if source.Name = "base"; tt.suspended {
			source.Annotations = map[string]string{api.AnnotationSuspend: ""}
		}
		st, err := sourceStep(source, &webv1.Intent{Action: tt.action, Plan: tt.plan})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(st.preview.Effects)
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%+v gives %s", tt, got)
		}
	}
}

func TestAnActionOnASuspendedReleaseSaysThatItWaits(t *testing.T) {
	for _, action := range []webv1.Action{webv1.Action_ACTION_RECONCILE, webv1.Action_ACTION_APPROVE} {
		for _, suspended := range []bool{false, true} {
			ssc := &api.ShturvalServiceConfig{Status: api.ServiceConfigStatus{PendingPlan: "waits"}}
			if suspended {
				ssc.Annotations = map[string]string{api.AnnotationSuspend: ""}
			}
			st, err := new(Server).releaseStep(t.Context(), actions.Subject{SSC: ssc}, &webv1.Intent{Action: action, Plan: "waits"}, false)
			said := fmt.Sprint(err)
			if err == nil {
				said = fmt.Sprint(st.preview.Effects)
			}
			if strings.Contains(said, "until it is resumed") != suspended || strings.Contains(said, " now") == suspended {
				t.Errorf("%s, suspended %t: %s", action, suspended, said)
			}
		}
	}
}

func TestOnlyARefusedWriteIsKnownNotToHaveBeenMade(t *testing.T) {
	for err, unknown := range map[error]bool{
		apierrors.NewBadRequest("no"): false, apierrors.NewTimeoutError("etcd is slow", 0): true, context.DeadlineExceeded: true,
	} {
		if got := failedWrite(err); (connect.CodeOf(got) == connect.CodeUnavailable) != unknown {
			t.Errorf("%v becomes %v", err, got)
		}
	}
}

func TestOnePersonCannotTakeAllStreams(t *testing.T) {
	var s streams
	var done func()
	for i := range maxStreams {
		user := fmt.Sprint(i / maxStreamsEach)
		var err error
		if done, err = s.open(user); err != nil {
			t.Fatalf("stream %d: %v", i, err)
		}
		if i == maxStreamsEach {
			if _, err := s.open("0"); err == nil {
				t.Fatal("one person has passed their limit")
			}
		}
	}
	if _, err := s.open("late"); err == nil {
		t.Error("the server has passed its limit")
	}
	done()
	if _, err := s.open("late"); err != nil {
		t.Errorf("a place was not given back: %v", err)
	}
}

func TestAnActionKeepsToWhatWasShownWhileTheStatusLags(t *testing.T) {
	for name, tt := range map[string]struct {
		change   func(*actions.Subject)
		newInput bool
	}{
		"a new patch": {func(s *actions.Subject) { s.Patches = make([]api.ShturvalServicePatch, 1) }, true},
		"an edit":     {func(s *actions.Subject) { s.SSC.Generation++ }, true},
		"input that is merged, and not yet planned": {func(s *actions.Subject) {
			s.SSC.Status.BlockedInput = serviceconfig.InputID(s.SSC)
			s.SSC.Status.AppliedRevision++
		}, true},
		"drift": {func(s *actions.Subject) {
			s.SSC.Status.Conditions = []metav1.Condition{{Type: api.ConditionSync, Status: metav1.ConditionFalse, Reason: api.ReasonSuspended, Message: "It was scaled"}}
		}, false},
	} {
		about := actions.Subject{SSC: &api.ShturvalServiceConfig{Status: api.ServiceConfigStatus{PendingPlan: "waits"}}}
		about.SSC.Annotations = map[string]string{api.AnnotationSuspend: ""}
		prepare := func(action webv1.Action) (seen string, err error) {
			intent := &webv1.Intent{Action: action, Plan: "waits"}
			_, err = new(Server).releaseStep(t.Context(), about, intent, false)
			return intent.Seen, err
		}
		shown, _ := prepare(webv1.Action_ACTION_RESUME)
		tt.change(&about)
		if now, err := prepare(webv1.Action_ACTION_RESUME); err != nil || now == shown {
			t.Errorf("a resume does not notice %s: %v", name, err)
		}
		if _, err := prepare(webv1.Action_ACTION_APPROVE); (err != nil) != tt.newInput {
			t.Errorf("after %s, an approval gives %v", name, err)
		}
	}
}

package configrenderer

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
)

func TestOnlyARefusedWriteReachesTheStatus(t *testing.T) {
	for code, want := range map[int32]bool{400: true, 403: true, 413: true, 422: true, 401: false, 429: false, 500: false, 503: false, 504: false} {
		for _, kind := range []string{openvox.KindConfigMap, openvox.KindSecret} {
			err := explainWrite(openvox.Ref{Kind: kind, Name: "a"}, &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: "hunter2"}})
			if failure := (*writeFailure)(nil); errors.As(err, &failure) != want {
				t.Errorf("code %d for a %s gives %T, want a writeFailure: %t", code, kind, err, want)
			}
			if quotes := strings.Contains(err.Error(), "hunter2"); quotes != (kind != openvox.KindSecret) {
				t.Errorf("code %d for a %s gives %q", code, kind, err)
			}
		}
	}
}

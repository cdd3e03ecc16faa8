package gitcharts

import (
	"errors"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
)

func TestOnlyAFaultOfTheCommitKeepsItFromBeingFetchedAgain(t *testing.T) {
	for _, c := range []struct {
		err  error
		took time.Duration
		want bool
	}{
		{&checkout.Error{Reason: checkout.LimitExceeded}, time.Second, true},
		{&checkout.Error{Reason: checkout.LimitExceeded}, checkout.DefaultLimits.Timeout, false},
		{&checkout.Error{Reason: checkout.RemoteUnreachable}, time.Second, false},
		{errors.New("no such folder"), time.Second, true},
	} {
		if got := wouldFailAgain(c.err, c.took, checkout.Limits{}); got != c.want {
			t.Errorf("%#v after %s gives %v", c.err, c.took, got)
		}
	}
}

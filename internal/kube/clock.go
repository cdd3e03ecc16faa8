package kube

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// ClockTolerance is how far Now may be from the API server's clock.
const ClockTolerance = 2 * time.Second

// clockOffset is what Now adds to this machine's clock, in nanoseconds.
var clockOffset atomic.Int64

// Now is the time to store for another process, and to compare with a stored
// one. It is this machine's clock, corrected when the API server's answers show
// that the two differ by more than ClockTolerance. It makes no request.
//
// A correction is a jump, so durations within a process are measured with time.Now.
func Now() time.Time { return time.Now().Round(0).Add(time.Duration(clockOffset.Load())) }

// WrittenBefore is a time by which the API server had stamped the last write to
// an object. It is zero for an object without managed fields.
func WrittenBefore(obj metav1.Object) time.Time {
	var last time.Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	if last.IsZero() {
		return last
	}
	// An object from a backup may bring managed fields that are older than itself.
	if created := obj.GetCreationTimestamp(); created.After(last) {
		last = created.Time
	}
	return last.Add(time.Second) // stamps are rounded down to seconds
}

// clockReader sets Now by the Date header of the answers that pass through it.
type clockReader struct{ next http.RoundTripper }

func readClock(next http.RoundTripper) http.RoundTripper { return clockReader{next} }

func (c clockReader) WrappedRoundTripper() http.RoundTripper { return c.next }

func (c clockReader) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := time.Now()
	resp, err := c.next.RoundTrip(req)
	// An error may be a load balancer's, and another group an extension server's, each with a clock of its own.
	if err != nil || resp.StatusCode >= http.StatusMultipleChoices ||
		!strings.Contains(req.URL.Path, "/api/v1/") && !strings.Contains(req.URL.Path, "/apis/"+v1beta2.GroupVersion.Group+"/") {
		return resp, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		clockOffset.Store(int64(corrected(time.Duration(clockOffset.Load()), date, sent, time.Now())))
	}
	return resp, nil
}

// corrected is the offset to use after an answer. The server read its clock
// between sent and received, and rounded down to seconds. An offset that the
// answer does not rule out is kept, so that neither rounding nor a slow answer
// makes the time jump.
func corrected(offset time.Duration, date, sent, received time.Time) time.Duration {
	least, most := date.Sub(received), date.Add(time.Second).Sub(sent)
	if least-ClockTolerance <= offset && offset <= most+ClockTolerance {
		return offset
	}
	if offset = least + time.Second/2; offset.Abs() <= ClockTolerance {
		return 0
	}
	return offset
}

package faults

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// write is one change to one object.
type write struct {
	at      time.Time
	deleted bool
	// object is the new state, or the last one before a deletion.
	*unstructured.Unstructured
}

// history is all that was seen of a run.
type history struct {
	// writes are in the order in which etcd committed them.
	writes []write
	// texts are the logs and the bus messages, by where they were found.
	texts map[string]string
	// calm is when the last fault and the last edit were over.
	calm time.Time
}

// recorder follows etcd itself. A watch on the API server would have gaps where
// that restarts, and gives no order between kinds.
type recorder struct {
	mu     sync.Mutex
	writes []write
	err    error
}

func record(ctx context.Context, etcdURL string) (*recorder, error) {
	encode := func(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }
	body := fmt.Sprintf(`{"create_request": {"key": %q, "range_end": %q, "prev_kv": true}}`, encode("/registry/"), encode("/registry0"))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, etcdURL+"/v3/watch", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return nil, err
	}
	r := &recorder{}
	go func() {
		defer resp.Body.Close()
		err := r.follow(json.NewDecoder(resp.Body))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = fmt.Errorf("the recording has ended: %w", err)
	}()
	return r, nil
}

func (r *recorder) follow(stream *json.Decoder) error {
	type pair struct{ Value []byte }
	for {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct {
					Type     string
					KV       pair
					Previous pair `json:"prev_kv"`
				}
			}
		}
		if err := stream.Decode(&message); err != nil {
			return err
		}
		if message.Result.Canceled {
			return fmt.Errorf("etcd cancelled the watch")
		}
		for _, event := range message.Result.Events {
			w, stored := write{at: time.Now(), deleted: event.Type == "DELETE"}, event.KV.Value
			if w.deleted {
				stored = event.Previous.Value
			}
			if w.Unstructured = decodeStored(stored); w.Unstructured != nil {
				r.mu.Lock()
				r.writes = append(r.writes, w)
				r.mu.Unlock()
			}
		}
	}
}

// decodeStored returns nil for the API server's own bookkeeping.
func decodeStored(data []byte) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil); err == nil {
		if obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
			return nil
		}
		obj.SetGroupVersionKind(*kind)
	} else if obj.UnmarshalJSON(data) != nil {
		return nil
	}
	obj.SetManagedFields(nil)
	return obj
}

func (r *recorder) soFar() ([]write, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writes[:len(r.writes):len(r.writes)], r.err
}

func (w write) text(path ...string) string {
	value, found, _ := unstructured.NestedFieldNoCopy(w.Object, path...)
	if !found {
		return ""
	}
	return fmt.Sprint(value)
}

// secretData is one decoded item of a Secret.
func (w write) secretData(key string) []byte {
	data, _ := base64.StdEncoding.DecodeString(w.text("data", key))
	return data
}

func (w write) String() string {
	return fmt.Sprintf("%s %s/%s at %s", w.GetKind(), w.GetNamespace(), w.GetName(), w.at.Format("15:04:05.000"))
}

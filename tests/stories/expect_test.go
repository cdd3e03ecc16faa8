package stories

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func (s *story) eventually(check func() error) {
	s.Helper()
	s.must(cluster.Eventually(s.Context(), patience, check))
}

func (s *story) ready(name string) (ssc *api.ShturvalServiceConfig) {
	s.Helper()
	s.eventually(func() (err error) {
		ssc, err = plane.Done(s.Context(), s.fill(name))
		return err
	})
	return ssc
}

// says waits until an object's condition has a reason, for its current
// generation, and a message with all the given parts. It returns the message.
func (s *story) says(object, condition, reason string, parts ...string) (message string) {
	s.Helper()
	s.eventually(func() error {
		obj := s.get(object)
		var doc struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &doc))
		c := meta.FindStatusCondition(doc.Status.Conditions, condition)
		if c == nil || c.Reason != reason || c.ObservedGeneration != obj.GetGeneration() {
			return fmt.Errorf("%s: %s is %+v, want the reason %s", s.fill(object), condition, c, reason)
		}
		message = c.Message
		return s.holds(message, parts...)
	})
	return message
}

func (s *story) holds(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, s.fill(part)) {
			return fmt.Errorf("%q is not in: %s", s.fill(part), text)
		}
	}
	return nil
}

func (s *story) reported(name string, parts ...string) {
	s.Helper()
	s.eventually(func() error { return s.holds(s.events(name), parts...) })
}

// field is the value at a path such as "spec.ports.0.port": a string as it is,
// anything else as JSON, and "" if it or the object is missing. "~" is a literal dot.
func (s *story) field(object, path string) string {
	s.Helper()
	obj := s.find(object)
	if obj == nil {
		return ""
	}
	var value any = obj.Object
	for step := range strings.SplitSeq(path, ".") {
		table, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = table[strings.ReplaceAll(step, "~", ".")]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	data, err := json.Marshal(value)
	s.must(err)
	return string(data)
}

func (s *story) compare(object, path, want string) error {
	s.Helper()
	if got := s.field(object, path); got != s.fill(want) {
		return fmt.Errorf("%s of %s is %q, want %q", path, s.fill(object), got, s.fill(want))
	}
	return nil
}

// has checks a field now.
func (s *story) has(object, path, want string) {
	s.Helper()
	s.must(s.compare(object, path, want))
}

// gets waits for a field.
func (s *story) gets(object, path, want string) {
	s.Helper()
	s.eventually(func() error { return s.compare(object, path, want) })
}

func (s *story) goes(object string) {
	s.Helper()
	s.gets(object, "metadata.uid", "")
}

func (s *story) lacks(object string) {
	s.Helper()
	s.has(object, "metadata.uid", "")
}

func (s *story) appears(object string) {
	s.Helper()
	s.gets(object, "metadata.name", s.ref(object).Name)
}

// returns deletes an object and waits for a new one in its place.
func (s *story) returns(object string) {
	s.Helper()
	old := s.get(object).GetUID()
	s.delete(object)
	s.eventually(func() error {
		if now := s.find(object); now == nil || now.GetUID() == old {
			return fmt.Errorf("%s has not come back", s.fill(object))
		}
		return nil
	})
}

// keeps notes which objects these are, and returns a check that they are still the same ones, and not being deleted.
func (s *story) keeps(objects ...string) (check func()) {
	s.Helper()
	uids := map[string]string{}
	for _, object := range objects {
		uids[object] = string(s.get(object).GetUID())
	}
	return func() {
		s.Helper()
		for object, uid := range uids {
			s.has(object, "metadata.uid", uid)
			s.has(object, "metadata.deletionTimestamp", "")
		}
	}
}

// history is a release's records, such as "1:superseded 2:deployed".
func (s *story) history(release string) string {
	s.Helper()
	ref := s.ref("Release " + release)
	history, err := storage.Store{Target: plane.Client.AsTarget(), Release: api.ReleaseReference{Namespace: ref.Namespace, Name: ref.Name}}.History(s.Context())
	s.must(err)
	var records []string
	for _, r := range history {
		records = append(records, fmt.Sprint(r.Revision, ":", r.Status))
	}
	return strings.Join(records, " ")
}

func (s *story) historyIs(release, want string) {
	s.Helper()
	s.eventually(func() error {
		if got := s.history(release); got != want {
			return fmt.Errorf("the history of %s is %q, want %q", s.fill(release), got, want)
		}
		return nil
	})
}

// settled makes the executor look at a service config several times over. Its
// looks at one release follow one another, so all earlier work has then ended.
func (s *story) settled(name string) {
	s.Helper()
	for range 4 {
		asked := time.Now()
		s.patch("SSC "+name, fmt.Sprintf(`metadata: {annotations: {%s: "%d"}}`, api.AnnotationReconcile, asked.UnixNano()))
		s.eventually(func() error {
			if len(plane.Audit.Since(asked, func(r cluster.Request) bool {
				return r.UserAgent == "wheelhouse-helm-executor" && r.Verb == "get" && r.Object.Resource == "shturvalserviceconfigs" && r.Object.Name == s.fill(name)
			})) == 0 {
				return fmt.Errorf("the executor has not looked at %s", s.fill(name))
			}
			return nil
		})
	}
}

// writes are wheelhouse's writes since a time to the story's objects, apart from its own kinds and its Helm records.
func (s *story) writes(since time.Time) []cluster.Request {
	return plane.Audit.Since(since, func(r cluster.Request) bool {
		return r.Write() && strings.Contains(r.URI+r.Object.Name, s.id) &&
			!strings.HasPrefix(r.Object.Resource, "shturval") && !strings.HasPrefix(r.Object.Name, "sh.helm.release.")
	})
}

// quietly runs some steps, and checks that they, and further looks, give a
// release no revision and write none of the story's objects.
func (s *story) quietly(name string, steps ...func()) {
	s.Helper()
	newest := func() string { return regexp.MustCompile(`\S*$`).FindString(s.history(name)) }
	since, before := time.Now(), newest()
	for _, step := range steps {
		step()
	}
	s.settled(name)
	if writes := s.writes(since); len(writes) > 0 {
		s.Fatalf("%s is not quiet: %v", s.fill(name), writes)
	}
	if after := newest(); after != before {
		s.Fatalf("%s is not quiet: its newest revision went from %q to %q", s.fill(name), before, after)
	}
}

// ran checks how many Pods with a text in their name the story's namespace has had.
func (s *story) ran(part string, want int) {
	s.Helper()
	if got := plane.Kubelet.Seen(s.id, s.fill(part)); got != want {
		s.Fatalf("%d Pods named like %q have run, want %d", got, s.fill(part), want)
	}
}

func (s *story) decree(tag string, fate cluster.Fate) { plane.Kubelet.Decree(s.id, tag, fate) }

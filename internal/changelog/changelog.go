// Package changelog keeps the last changes of a release: what changed, how it
// went, and whose edit caused it. It holds the paths of values, never a value.
//
// Each Helm record carries the log so far, so keeping it takes no request, and
// it outlives pruned records and comes back with a backup. A change that fails
// before it makes a record waits in the service config's status.
package changelog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const (
	// Length is how many changes are kept.
	Length = 20
	// maxPaths and maxCauses bound one change.
	maxPaths, maxCauses = 10, 5
)

// Log is a release's last changes, oldest first. Its JSON is stored.
type Log struct {
	Changes []api.Change `json:"changes,omitempty"`
	// Inputs are the versions of the objects that the last revision was made from.
	Inputs map[string]string `json:"inputs,omitempty"`
}

// Decode reads a record's log. One that is missing or damaged is empty.
func Decode(data []byte) (l Log) {
	if json.Unmarshal(data, &l) != nil {
		return Log{}
	}
	return l
}

// Encode gives the log as a record stores it.
func (l Log) Encode() []byte {
	data, _ := json.Marshal(l) // plain fields always encode
	return data
}

// Read returns the log of the newest record that has one, with the changes that
// the status holds, and the health that it knows of.
func Read(history storage.History, status *api.ServiceConfigStatus, load func(*storage.Record) (storage.Body, error)) (l Log, err error) {
	for _, record := range slices.Backward(history) {
		if record.Foreign {
			continue
		}
		body, err := load(record)
		if err != nil {
			return l, err
		}
		if body.Changelog != nil {
			l = Decode(body.Changelog)
			break
		}
	}
	for i, c := range l.Changes {
		record := history.Find(c.Revision)
		if c.Outcome == api.OutcomeDeployed && (c.Revision == status.HealthyHelmRevision || record != nil && record.Metadata.Healthy) {
			l.Changes[i].Outcome = api.OutcomeHealthy
		}
	}
	for _, c := range status.UnrecordedChanges {
		// A worker that died may have recorded it, and not said so in the status.
		if !slices.ContainsFunc(l.Changes, func(known api.Change) bool { return known.ID == c.ID && !known.Time.After(c.Time.Time) }) {
			l.Changes = Add(l.Changes, c)
		}
	}
	return l, nil
}

// Add returns the changes with one more. Another attempt at the last change, if that failed, takes its place.
func Add(changes []api.Change, c api.Change) []api.Change {
	changes = slices.Clone(changes)
	if n := len(changes) - 1; n >= 0 && changes[n].ID == c.ID && (changes[n].Outcome == api.OutcomeFailed || changes[n].Outcome == api.OutcomePending) {
		first := changes[n]
		c.Time, c.Paths, c.MorePaths, c.Causes, c.Attempts = first.Time, first.Paths, first.MorePaths, first.Causes, first.Attempts
		if first.Revision > 0 && c.Revision > first.Revision {
			c.Attempts = max(first.Attempts, 1) + 1
		}
		c.Revision, changes = max(c.Revision, first.Revision), changes[:n]
	}
	changes = append(changes, c)
	return changes[max(len(changes)-Length, 0):]
}

// End gives the last change its outcome, if it is that of the revision. An empty message keeps the one that it has.
func (l Log) End(revision int, outcome, message string) {
	if n := len(l.Changes) - 1; n >= 0 && l.Changes[n].Revision == revision {
		l.Changes[n].Outcome, l.Changes[n].Message = outcome, cmp.Or(kube.Printable(message), l.Changes[n].Message)
	}
}

// Input is an object that a release is made from.
type Input struct {
	// Object is as in api.ChangeCause.
	Object string
	// Version changes when the object's part in the release may have.
	Version string
	By      string
}

// Causes returns the inputs that differ from the last revision's, and the versions of all.
func (l Log) Causes(inputs []Input) (causes []api.ChangeCause, versions map[string]string) {
	versions = map[string]string{}
	for _, in := range inputs {
		if _, again := versions[in.Object]; !again && l.Inputs[in.Object] != in.Version {
			causes = append(causes, api.ChangeCause{Object: in.Object, By: kube.Printable(in.By)})
		}
		versions[in.Object] = in.Version
	}
	for _, object := range slices.Sorted(maps.Keys(l.Inputs)) {
		if _, still := versions[object]; !still {
			causes = append(causes, api.ChangeCause{Object: object, Gone: true})
		}
	}
	return causes[:min(len(causes), maxCauses)], versions
}

// Paths returns the first paths at which two sets of values differ, and how many more there are.
func Paths(before, after map[string]any) (paths []string, more int) {
	var walk func(path string, a, b any)
	walk = func(path string, a, b any) {
		x, xIsMap := a.(map[string]any)
		y, yIsMap := b.(map[string]any)
		if len(x)+len(y) > 0 && (xIsMap || a == nil) && (yIsMap || b == nil) {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(x)), maps.Keys(y))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				walk(path+"."+strings.ReplaceAll(key, ".", `\.`), orNull(x, key), orNull(y, key))
			}
		} else if path != "" && !bytes.Equal(asJSON(a), asJSON(b)) {
			paths = append(paths, kube.Printable(path[1:]))
		}
	}
	walk("", before, after)
	shown := min(len(paths), maxPaths)
	return paths[:shown], len(paths) - shown
}

// orNull tells a null, which removes a chart's default, from a key that is not there.
func orNull(table map[string]any, key string) any {
	if value, set := table[key]; value != nil || !set {
		return value
	}
	return json.RawMessage(`["null"]`)
}

// asJSON makes a number that was read from a record equal to the integer that was given.
func asJSON(value any) []byte {
	data, _ := json.Marshal(value) // it came from JSON
	return data
}

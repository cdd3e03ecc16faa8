package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

func init() {
	invariants = append(invariants,
		invariant{"no revision mixes two commits", func(h history) error { return commitsStayWhole(h.gitRecords()) }},
		invariant{"a dependency gets a commit first", func(h history) error { return commitsComeInOrder(h.gitRecords()) }},
	)
}

// gitRecord is one write of a Helm record of a release that Git drives.
type gitRecord struct {
	release, revision int
	input             input
	// needs is the commit that the release's dependency had in the same commit.
	needs    int
	deployed bool
}

func (h history) gitRecords() (all []gitRecord) {
	for _, w := range h.writes {
		labels := w.GetLabels()
		if w.deleted || w.GetNamespace() != gitNamespace || labels["owner"] != "helm" {
			continue
		}
		r := gitRecord{release: number(strings.TrimPrefix(labels["name"], "g-")), revision: number(labels["version"]), deployed: labels["status"] == "deployed"}
		if content, err := helm.Decode(w.secretData("release")); err == nil {
			r.input, r.needs = parseInput(content.Manifest()), number(fmt.Sprint(content.Values()["needs"]))
		}
		all = append(all, r)
	}
	return all
}

func commitsStayWhole(records []gitRecord) error {
	for _, r := range records {
		if n := r.input[0]; n == 0 || r.input != (input{n, n, n}) {
			return fmt.Errorf("revision %d of %s has %s", r.revision, gitReleaseName(r.release), r.input)
		}
	}
	if !slices.ContainsFunc(records, func(r gitRecord) bool { return r.input[0] > 1 }) {
		return errUntested
	}
	return nil
}

func commitsComeInOrder(records []gitRecord) error {
	var deployed [gitReleases]int
	for _, r := range records {
		if other, has := gitDependency(r.release); has && deployed[other] < r.needs {
			return fmt.Errorf("revision %d of %s began before %s had deployed the commit %d", r.revision, gitReleaseName(r.release), gitReleaseName(other), r.needs)
		}
		if r.deployed {
			deployed[r.release] = max(deployed[r.release], r.input[0])
		}
	}
	return nil
}

func TestTheChecksOfCommitsFindWhatTheyLookFor(t *testing.T) {
	good := []gitRecord{{release: 0, input: input{2, 2, 2}, deployed: true}, {release: 1, input: input{2, 2, 2}, needs: 2}}
	for _, tt := range []struct {
		name  string
		check func([]gitRecord) error
		more  []gitRecord
		want  string
	}{
		{"a new Secret under an old spec", commitsStayWhole, []gitRecord{{input: input{2, 2, 3}}}, "edits-2-2-3"},
		{"a patch that is between two names", commitsStayWhole, []gitRecord{{input: input{3, 0, 3}}}, "edits-3-0-3"},
		{"a dependency that has only begun", commitsComeInOrder, []gitRecord{{input: input{3, 3, 3}}, {release: 1, needs: 3}}, "before g-0"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if err := tt.check(good); err != nil {
				t.Fatalf("a good history is refused: %v", err)
			}
			if err := tt.check(slices.Concat(good, tt.more)); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want an error with %q", err, tt.want)
			}
		})
	}
}

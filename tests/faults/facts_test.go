package faults

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

// input counts a release's edits: those of its spec, of its patch and of its Secret.
// The chart writes it into the release's ConfigMap, so it is also in every manifest.
type input [3]int

var inputText = regexp.MustCompile(`edits-(\d+)-(\d+)-(\d+)`)

func parseInput(text string) (in input) {
	if match := inputText.FindStringSubmatch(text); match != nil {
		for i := range in {
			in[i], _ = strconv.Atoi(match[i+1])
		}
	}
	return in
}

func (in input) String() string { return fmt.Sprintf("edits-%d-%d-%d", in[0], in[1], in[2]) }

func (in input) behind(other input) bool {
	return in[0] < other[0] || in[1] < other[1] || in[2] < other[2]
}

type factKind int

const (
	// edited: one part of the input was set to a count.
	edited factKind = iota
	// judged: the service config's status was written.
	judged
	// recorded: a Helm record was written.
	recorded
	// applied: the release's ConfigMap was written.
	applied
	// removed: an object of the release was deleted.
	removed
)

// fact is what one write means for one release.
type fact struct {
	kind    factKind
	at      time.Time
	release string

	part, count int // edited

	ready bool     // judged
	needs []string // judged

	input    input  // recorded, applied, and removed for an object that one input alone has
	revision int    // recorded
	status   string // recorded; empty once the record is deleted
	held     bool   // recorded

	object string // removed
}

// facts reads a history's writes, without the help of wheelhouse's own counters.
func (h history) facts() []fact {
	var facts []fact
	for _, w := range h.writes {
		f := fact{at: w.at, release: w.GetName()}
		number := func(text string) int { n, _ := strconv.Atoi(text); return n }
		edit := func(part, count int) { f.kind, f.part, f.count = edited, part, count }
		inReleases := w.GetNamespace() == namespace
		switch kind := w.GetKind(); {
		case kind == "ShturvalServiceConfig" && strings.HasPrefix(f.release, prefix):
			edit(0, number(w.text("spec", "customvalues", "spec")))
			facts = append(facts, f)
			f.kind, f.needs = judged, strings.Fields(strings.Trim(w.text("spec", "dependency"), "[]"))
			f.ready = w.text("status", "ready") == "true"
		case kind == "ShturvalServicePatch" && strings.HasPrefix(f.release, prefix):
			edit(1, number(w.text("spec", "customvalues", "patch")))
		case inReleases && kind == "Secret" && strings.HasSuffix(f.release, "-values"):
			f.release = strings.TrimSuffix(f.release, "-values")
			edit(2, number(string(w.secretData("count"))))
		case inReleases && kind == "Secret" && w.GetLabels()["owner"] == "helm":
			f.kind, f.release, f.revision = recorded, w.GetLabels()["name"], number(w.GetLabels()["version"])
			if content, err := helm.Decode(w.secretData("release")); err == nil {
				f.input = parseInput(content.Manifest())
			}
			if !w.deleted {
				f.status, f.held = w.GetLabels()["status"], w.GetAnnotations()["wheelhouse.dev/holder"] != ""
			}
		case !inReleases || w.GetLabels()["app.kubernetes.io/managed-by"] != "Helm" || len(w.GetOwnerReferences()) > 0:
			continue
		case w.deleted:
			f.kind, f.release, f.object = removed, w.GetAnnotations()["meta.helm.sh/release-name"], w.String()
			f.input = parseInput(w.GetName())
		case kind == "ConfigMap" && w.text("data", "input") != "":
			f.kind, f.input = applied, parseInput(w.text("data", "input"))
		default:
			continue
		}
		facts = append(facts, f)
	}
	return facts
}

// state is what the facts so far say of one release.
type state struct {
	wanted input
	// editedAt is the position of the fact that set each part to each count.
	editedAt [3]map[int]int
	needs    []string
	ready    bool
	live     input
	// newest is the newest Helm record as it was last written; deployed is the input of the last deployed one.
	newest   fact
	deployed input
	holders  map[int]input
	// lastFit is the last fact just before which the release was ready for its current spec and patch.
	lastFit   int
	lastFitAt time.Time
}

// fit reports whether the release is ready, and runs its current spec and patch.
func (s *state) fit() bool {
	return s.ready && s.deployed[0] == s.wanted[0] && s.deployed[1] == s.wanted[1]
}

// replay calls check with each fact, and the state of all releases before it.
func replay(facts []fact, check func(f fact, releases map[string]*state) error) (map[string]*state, error) {
	releases := map[string]*state{}
	for position, f := range facts {
		if releases[f.release] == nil {
			releases[f.release] = &state{editedAt: [3]map[int]int{{}, {}, {}}, holders: map[int]input{}, lastFit: -1}
		}
		s := releases[f.release]
		if s.fit() {
			s.lastFit, s.lastFitAt = position, f.at
		}
		if err := check(f, releases); err != nil {
			return nil, fmt.Errorf("%s at %s: %w", f.release, f.at.Format("15:04:05.000"), err)
		}
		switch f.kind {
		case edited:
			if _, known := s.editedAt[f.part][f.count]; !known {
				s.wanted[f.part], s.editedAt[f.part][f.count] = f.count, position
			}
		case judged:
			s.ready, s.needs = f.ready, f.needs
		case applied:
			s.live = f.input
		case recorded:
			if delete(s.holders, f.revision); f.held {
				s.holders[f.revision] = f.input
			}
			if f.revision >= s.newest.revision {
				s.newest = f
			}
			if f.status == "deployed" && f.revision == s.newest.revision {
				s.deployed = f.input
			}
		}
	}
	return releases, nil
}

// begins reports whether a fact is the start of an install or an upgrade.
func (s *state) begins(f fact) bool { return f.kind == recorded && f.revision > s.newest.revision }

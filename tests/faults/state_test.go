package faults

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// state is what the facts so far say of one release.
type state struct {
	config
	wanted input
	// editedAt is the position of the fact that first set each part to each count.
	editedAt [3]map[int]int
	live     input
	drifted  bool

	// records are those that exist, as they were last written.
	records map[int]fact
	// begun is the start of the last operation. It is held until its record says otherwise.
	begun fact
	// deployed is the input of the last revision that was deployed, and running says that there was one.
	deployed input
	running  bool
	// furthest has the highest count of each part that a revision has had.
	furthest input

	// lastFit is the last fact just before which the release was fit.
	lastFit   int
	lastFitAt time.Time
	// rollBackAt is when a request for a rollback was last there.
	rollBackAt time.Time
	// plansOverRecords tells of each plan whether the release had a record when it began to wait.
	plansOverRecords map[string]bool
	// mayStillBegin and mayStillRepair are what was under way when the release was suspended.
	mayStillBegin, mayStillRepair bool
}

// fit reports whether the release is ready, and runs its current spec and patch. While it is suspended, health alone counts.
func (s *state) fit() bool {
	return s.ready && (s.suspend || s.deployed[0] == s.wanted[0] && s.deployed[1] == s.wanted[1])
}

// begins reports whether a fact is the start of an install, an upgrade or a rollback.
func (s *state) begins(f fact) bool {
	_, exists := s.records[f.revision]
	return f.kind == recorded && f.status != "" && !exists
}

func (s *state) newest() (newest fact) {
	for _, r := range s.records {
		if r.revision > newest.revision {
			newest = r
		}
	}
	return newest
}

func (s *state) busy() bool {
	for _, r := range s.records {
		if r.held {
			return true
		}
	}
	return false
}

// replay calls check with each fact, and the state of all releases before it.
func replay(facts []fact, check func(f fact, releases map[string]*state) error) (map[string]*state, error) {
	releases := map[string]*state{}
	for position, f := range facts {
		if releases[f.release] == nil {
			releases[f.release] = &state{
				editedAt: [3]map[int]int{{}, {}, {}}, records: map[int]fact{}, plansOverRecords: map[string]bool{"": false}, lastFit: -1,
			}
		}
		s := releases[f.release]
		if s.fit() {
			s.lastFit, s.lastFitAt = position, f.at
		}
		if err := check(f, releases); err != nil {
			return nil, &breach{f.release, position, fmt.Errorf("at %s: %w", f.at.Format("15:04:05.000"), err)}
		}
		switch f.kind {
		case edited:
			s.wanted[f.part] = f.count
			if _, known := s.editedAt[f.part][f.count]; !known {
				s.editedAt[f.part][f.count] = position
			}
		case judged:
			s.noteConfig(f)
		case drifted:
			s.drifted = true
		case applied:
			s.live, s.drifted, s.mayStillRepair = f.input, false, false
		case recorded:
			s.noteRecord(f)
		}
	}
	return releases, nil
}

func (s *state) noteConfig(f fact) {
	if s.rollBack {
		s.rollBackAt = f.at
	}
	if _, known := s.plansOverRecords[f.plan]; !known {
		s.plansOverRecords[f.plan] = len(s.records) > 0
	}
	if f.suspend && !s.suspend {
		s.mayStillBegin = s.announced
	}
	if f.stopped() && !s.stopped() {
		s.mayStillRepair = s.drifted
	}
	s.config = f.config
}

func (s *state) noteRecord(f fact) {
	if f.status == "" {
		delete(s.records, f.revision)
		return
	}
	if s.begins(f) {
		s.begun, s.mayStillBegin = f, false
		for part, count := range f.input {
			s.furthest[part] = max(s.furthest[part], count)
		}
	}
	if s.records[f.revision] = f; f.revision == s.begun.revision {
		s.begun.held = f.held
		if f.status == "deployed" {
			s.deployed, s.running = f.input, true
		}
	}
}

// breach is a broken invariant of one release, and the position of the fact that broke it.
type breach struct {
	release  string
	position int
	cause    error
}

func (b *breach) Error() string { return fmt.Sprintf("%s: %v", b.release, b.cause) }

// leadingUpTo lists the last facts of the release that an error is about.
func (h history) leadingUpTo(err error) string {
	const shown = 50
	var b *breach
	if !errors.As(err, &b) {
		return ""
	}
	var lines []string
	for _, f := range h.facts()[:b.position+1] {
		if f.release == b.release {
			lines = append(lines, "\n  "+f.String())
		}
	}
	return strings.Join(lines[max(len(lines)-shown, 0):], "")
}

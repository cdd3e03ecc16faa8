package faults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const (
	// convergeWithin is how long after the faults every release has to reach its last spec.
	convergeWithin = 90 * time.Second
	// checkedWithin bounds the time between a worker's look at a dependency and its first write.
	// No two objects can be read and written at one instant, and a worker may be paused in between.
	checkedWithin = 10 * time.Second
	// planted begins every secret value of a run.
	planted = "planted-secret"
)

// invariant is a promise about a whole run.
type invariant struct {
	name  string
	check func(history) error
}

var invariants = []invariant{
	{"every release reaches its last spec", func(h history) error { return converged(h.facts(), h.calm.Add(convergeWithin)) }},
	{"no wanted object is deleted", func(h history) error { return nothingWantedIsDeleted(h.facts()) }},
	{"one writer at a time, and never backwards", func(h history) error { return oneWriterGoingForwards(h.facts()) }},
	{"dependencies come first", func(h history) error { return dependenciesFirst(h.facts()) }},
	{"no revision without new input", func(h history) error { return noNeedlessRevision(h.facts()) }},
	{"no secret is shown", noSecretShown},
}

func converged(facts []fact, deadline time.Time) error {
	for len(facts) > 0 && facts[len(facts)-1].at.After(deadline) {
		facts = facts[:len(facts)-1]
	}
	releases, _ := replay(facts, func(fact, map[string]*state) error { return nil })
	for name, s := range releases {
		if !s.ready || s.deployed != s.wanted || s.live != s.wanted || s.newest.status != "deployed" {
			return fmt.Errorf("%s wants %s, but has deployed %s, runs %s, its newest record is %q, and ready is %t",
				name, s.wanted, s.deployed, s.live, s.newest.status, s.ready)
		}
	}
	return nil
}

func nothingWantedIsDeleted(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		// Only the object that is named after an input is ever dropped, by a revision with a later one.
		if f.kind == removed && (f.input == input{} || !f.input.behind(releases[f.release].newest.input)) {
			return fmt.Errorf("%s was deleted", f.object)
		}
		return nil
	})
	return err
}

func oneWriterGoingForwards(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		s := releases[f.release]
		_, holding := s.holders[f.revision]
		switch {
		case f.kind == recorded && f.held && !holding && len(s.holders) > 0:
			return fmt.Errorf("revision %d began while another was under way", f.revision)
		case f.kind == recorded && f.held && !holding && !s.begins(f):
			return fmt.Errorf("revision %d began again after revision %d", f.revision, s.newest.revision)
		case s.begins(f) && f.input.behind(s.newest.input):
			return fmt.Errorf("revision %d goes back from %s to %s", f.revision, s.newest.input, f.input)
		case f.kind == applied && f.input.behind(s.live):
			return fmt.Errorf("its objects went back from %s to %s", s.live, f.input)
		case f.kind == applied && f.input != s.live && s.holders[s.newest.revision] != f.input:
			return fmt.Errorf("%s was written by a worker that did not hold the release", f.input)
		}
		return nil
	})
	return err
}

func dependenciesFirst(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		s := releases[f.release]
		if !s.begins(f) {
			return nil
		}
		asked := max(s.editedAt[0][f.input[0]], s.editedAt[1][f.input[1]], s.editedAt[2][f.input[2]])
		for _, name := range s.needs {
			d := releases[name]
			if d == nil || !d.fit() && (d.lastFit < asked || f.at.Sub(d.lastFitAt) > checkedWithin) {
				return fmt.Errorf("revision %d began although %s had not been ready for its own spec since that was asked for", f.revision, name)
			}
		}
		return nil
	})
	return err
}

func noNeedlessRevision(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		if s := releases[f.release]; s.begins(f) && s.newest.status == "deployed" && f.input == s.newest.input {
			return fmt.Errorf("revision %d repeats %s", f.revision, f.input)
		}
		return nil
	})
	return err
}

func noSecretShown(h history) error {
	// Twelve bytes are a whole number of base64 groups.
	encoded := base64.StdEncoding.EncodeToString([]byte(planted[:12]))
	shows := func(text string) bool { return strings.Contains(text, planted) || strings.Contains(text, encoded) }
	for place, text := range h.texts {
		if shows(text) {
			return fmt.Errorf("a secret is in %s", place)
		}
	}
	for _, w := range h.writes {
		var public any = w.Object
		if w.GetKind() == "Secret" {
			public = w.Object["metadata"]
		}
		if text, _ := json.Marshal(public); shows(string(text)) {
			return fmt.Errorf("a secret is in %s", w)
		}
	}
	return nil
}

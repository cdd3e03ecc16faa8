package faults

import (
	"encoding/base64"
	"encoding/json"
	"errors"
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
	{"no claim is deleted without an approval or a removal", func(h history) error { return claimsStay(h.facts()) }},
	{"no install hook runs twice for one running release", func(h history) error { return installedOnce(h.facts()) }},
	{"a suspended release is not written", func(h history) error { return suspendedIsLeftAlone(h.facts()) }},
	{"no secret is shown", noSecretShown},
}

func converged(facts []fact, deadline time.Time) error {
	for len(facts) > 0 && facts[len(facts)-1].at.After(deadline) {
		facts = facts[:len(facts)-1]
	}
	releases, _ := replay(facts, func(fact, map[string]*state) error { return nil })
	for name, s := range releases {
		if !s.ready || s.deployed != s.wanted || s.live != s.wanted || s.newest().status != "deployed" {
			return &breach{name, len(facts) - 1, fmt.Errorf("it wants %s, but has deployed %s, runs %s, its newest record is %q, and ready is %t",
				s.wanted, s.deployed, s.live, s.newest().status, s.ready)}
		}
	}
	return nil
}

func nothingWantedIsDeleted(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		// Only the object that is named after an input is ever dropped, by a revision with another one.
		if f.kind == removed && !f.claim && (f.input == input{} || f.input == releases[f.release].begun.input) {
			return fmt.Errorf("%s was deleted", f.object)
		}
		return nil
	})
	return err
}

func oneWriterGoingForwards(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		s := releases[f.release]
		takes := f.kind == recorded && f.held && !s.records[f.revision].held
		// A worker learns only at its next heartbeat that its record was deleted.
		holder := s.begun.held && s.begun.input == f.input
		switch {
		case takes && s.busy():
			return fmt.Errorf("revision %d began while another was under way", f.revision)
		case takes && (!s.begins(f) || f.revision < s.newest().revision):
			return fmt.Errorf("revision %d began again after revision %d", f.revision, s.newest().revision)
		case s.begins(f) && f.rollback() && !s.rollBack && (s.rollBackAt.IsZero() || f.at.Sub(s.rollBackAt) > checkedWithin):
			return fmt.Errorf("revision %d is a rollback that nobody asked for", f.revision)
		case s.begins(f) && !f.rollback() && f.input.behind(s.furthest):
			return fmt.Errorf("revision %d goes back from %s to %s", f.revision, s.furthest, f.input)
		case f.kind == applied && f.input.behind(s.live) && (!holder || !s.begun.rollback()):
			return fmt.Errorf("its objects went back from %s to %s", s.live, f.input)
		case f.kind == applied && f.input != s.live && !holder:
			return fmt.Errorf("%s was written by a worker that did not hold the release", f.input)
		}
		return nil
	})
	return err
}

func dependenciesFirst(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		s := releases[f.release]
		if !s.begins(f) || f.rollback() {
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
		if s := releases[f.release]; s.begins(f) && !f.rollback() && s.newest().status == "deployed" && f.input == s.newest().input {
			return fmt.Errorf("revision %d repeats %s", f.revision, f.input)
		}
		return nil
	})
	return err
}

func claimsStay(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		// To approve a new record for a release that has none is not to approve a loss.
		if s := releases[f.release]; f.kind == removed && f.claim && !s.removal && !s.plansOverRecords[s.approved] {
			return fmt.Errorf("%s was deleted", f.object)
		}
		return nil
	})
	return err
}

// installedOnce allows a second run to an install that was cut short, as Helm does.
func installedOnce(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		if f.kind == hooked && releases[f.release].running {
			return errors.New("the pre-install hook ran on a release that had been deployed")
		}
		return nil
	})
	return err
}

// suspendedIsLeftAlone allows for two things. A service config and a record cannot
// be written at one instant, so an operation that the status had announced may
// still make its record. And a worker that has lost its lock may have sent a
// repair already, which can only be of drift that it had seen by then.
func suspendedIsLeftAlone(facts []fact) error {
	_, err := replay(facts, func(f fact, releases map[string]*state) error {
		switch s := releases[f.release]; {
		case s.suspend && s.begins(f) && !s.mayStillBegin:
			return fmt.Errorf("revision %d began after the release was suspended", f.revision)
		case !s.stopped() || f.kind == edited || f.kind == judged || f.kind == drifted:
		case f.kind != applied || f.input != s.live || !s.mayStillRepair:
			return fmt.Errorf("it was written after Suspended had become true: %s", f)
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

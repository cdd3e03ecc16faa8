package openvox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Problem is one reason why a Config cannot be rendered.
type Problem struct {
	// Reason is a reason of the ConfigReady condition.
	Reason string
	// Event is the reason of the warning event.
	Event string
	// Object and Field locate the cause.
	Object Ref
	Field  string
	// Detail says what is wrong and what to do.
	Detail string
	// Missing is the absent object, if that is the cause.
	Missing Ref
}

func (p Problem) String() string {
	return fmt.Sprintf("%s: %s: %s", p.Object, p.Field, p.Detail)
}

// Refusal lists the problems of a Config. There is at least one, and invalid
// fields come first, because waiting does not cure them.
type Refusal struct {
	Problems []Problem
}

// maxShown keeps a message within what a condition may hold.
const maxShown = 10

func (r *Refusal) Error() string {
	var parts []string
	for _, p := range r.Problems[:min(len(r.Problems), maxShown)] {
		parts = append(parts, p.String())
	}
	if more := len(r.Problems) - maxShown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, " | ")
}

// problems collects what is wrong, so that one run reports it all.
type problems struct{ found []Problem }

func (p *problems) in(object Ref) field {
	return field{problems: p, object: object}
}

func (p *problems) refusal() error {
	if len(p.found) == 0 {
		return nil
	}
	var invalid, other []Problem
	for _, problem := range p.found {
		if problem.Reason == v1alpha1.ReasonInvalidSpec {
			invalid = append(invalid, problem)
		} else {
			other = append(other, problem)
		}
	}
	return &Refusal{append(invalid, other...)}
}

// field is a place in an object, at which problems can be reported.
type field struct {
	problems *problems
	object   Ref
	path     string
	event    string // of every problem from here down, if not its reason
}

func (f field) child(name string) field {
	f.path = strings.TrimPrefix(f.path+"."+name, ".")
	return f
}

func (f field) index(i int) field {
	f.path += "[" + strconv.Itoa(i) + "]"
	return f
}

func (f field) key(key string) field {
	f.path += "[" + quote(key) + "]"
	return f
}

func (f field) raising(event string) field {
	f.event = event
	return f
}

func (f field) report(p Problem) {
	p.Object, p.Field, p.Event = f.object, f.path, f.event
	if p.Event == "" {
		p.Event = p.Reason
	}
	if n := len(f.problems.found); n == 0 || f.problems.found[n-1] != p {
		f.problems.found = append(f.problems.found, p)
	}
}

func (f field) invalid(format string, args ...any) {
	f.report(Problem{Reason: v1alpha1.ReasonInvalidSpec, Detail: fmt.Sprintf(format, args...)})
}

// check reports err, and returns whether it was nil.
func (f field) check(err error) bool {
	if err != nil {
		f.invalid("%v", err)
	}
	return err == nil
}

// required reports an empty value, and returns whether there is one.
func (f field) required(value string) bool {
	if strings.TrimSpace(value) == "" {
		f.invalid("is required")
		return false
	}
	return true
}

// oneOf returns value, having reported it unless it is allowed.
func (f field) oneOf(value string, allowed ...string) string {
	if !slices.Contains(allowed, value) {
		f.invalid("is %s; use one of %s", quote(value), strings.Join(allowed, ", "))
	}
	return value
}

// atLeast returns value, having reported it if it is too small.
func (f field) atLeast(value, least int32) int32 {
	if value < least {
		f.invalid("is %d; use %d or more", value, least)
	}
	return value
}

// quote makes a user's text short and safe for a message.
func quote(text string) string {
	const most = 100
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return strconv.Quote(text)
}

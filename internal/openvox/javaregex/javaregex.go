// Package javaregex checks the syntax of java.util.regex patterns.
//
// A pattern that it accepts compiles in Java. It refuses a few that Java would
// take: comments mode, named characters, Unicode scripts and blocks, a repeated
// repetition, and lookbehinds whose length is not plainly bounded.
//
// Go's regexp cannot do this job. It lacks lookaround, backreferences and
// possessive quantifiers, and takes patterns that Java does not, such as a{ and
// (?P<n>a).
package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Java compiles recursively, so a long or deep pattern overflows its stack.
const (
	maxLength = 1024
	maxDepth  = 32
)

var (
	groupName  = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	flagGroup  = regexp.MustCompile(`^\?[idmsuU]*(-[idmsuU]*)?[:)]`)
	repetition = regexp.MustCompile(`^\{(\d{1,6})(,(\d{0,6}))?\}`)
	quoted     = regexp.MustCompile(`(?s)\\Q(.*?)(?:\\E|$)|\\.`)

	errLookbehind = errors.New("a lookbehind needs a plainly bounded length: no *, +, {n,}, backreference or repeated group")
)

// Groups returns how many capturing groups pattern has, or why it is refused.
func Groups(pattern string) (int, error) {
	if len(pattern) > maxLength {
		return 0, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	p := parser{rest: unquote(pattern)}
	if err := p.sequence(); err != nil {
		return 0, err
	}
	if p.rest != "" {
		return 0, errors.New("a ) closes no group")
	}
	return p.groups, nil
}

// unquote turns \Q...\E into escapes of single characters, as Java does first.
func unquote(pattern string) string {
	return quoted.ReplaceAllStringFunc(pattern, func(match string) string {
		if !strings.HasPrefix(match, `\Q`) {
			return match
		}
		var out strings.Builder
		for _, r := range quoted.FindStringSubmatch(match)[1] {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
		return out.String()
	})
}

type parser struct {
	rest        string
	groups      int
	names       []string
	depth       int
	lookbehinds int // how many enclose the current position
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) match(re *regexp.Regexp) []string {
	m := re.FindStringSubmatch(p.rest)
	if m != nil {
		p.rest = p.rest[len(m[0]):]
	}
	return m
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// nested runs parse one level deeper.
func (p *parser) nested(parse func() error) error {
	if p.depth++; p.depth > maxDepth {
		return fmt.Errorf("it nests deeper than %d levels", maxDepth)
	}
	defer func() { p.depth-- }()
	return parse()
}

// sequence reads up to the end of the pattern or of the current group.
func (p *parser) sequence() error {
	for p.rest != "" && p.rest[0] != ')' {
		var err error
		r := p.next()
		switch r {
		case '|':
			continue
		case '*', '+', '?', '{':
			return fmt.Errorf(`a %c has nothing to repeat; write \%[1]c for the character itself`, r)
		case '[':
			err = p.nested(p.class)
		case '\\':
			err = p.escapeOutsideClass()
		case '(':
			flags := p.match(flagGroup)
			if flags != nil && strings.HasSuffix(flags[0], ")") {
				continue
			}
			err = p.nested(func() error { return p.group(flags != nil) })
		}
		if err == nil {
			err = p.quantifier(r == '(')
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// group reads what follows a ( and, if flagged, its flags.
func (p *parser) group(flagged bool) error {
	switch {
	case flagged, p.take("?="), p.take("?!"), p.take("?>"):
	case p.take("?<="), p.take("?<!"):
		p.lookbehinds++
		defer func() { p.lookbehinds-- }()
	case p.take("?"):
		name := p.match(groupName)
		if name == nil {
			return errors.New("(? must be followed by :, =, !, >, <=, <!, <name> or flags out of idmsuU")
		}
		if slices.Contains(p.names, name[1]) {
			return fmt.Errorf("two groups are named %s", name[1])
		}
		p.names = append(p.names, name[1])
		p.groups++
	default:
		p.groups++
	}
	if err := p.sequence(); err != nil {
		return err
	}
	if !p.take(")") {
		return errors.New("a ( is never closed")
	}
	return nil
}

func (p *parser) quantifier(afterGroup bool) error {
	bounded := false
	switch {
	case p.take("?"):
		bounded = true
	case p.take("*"), p.take("+"):
	case strings.HasPrefix(p.rest, "{"):
		m := p.match(repetition)
		if m == nil {
			return errors.New(`a { must start {n}, {n,} or {n,m}; write \{ for the character itself`)
		}
		least, _ := strconv.Atoi(m[1])
		if most, err := strconv.Atoi(m[3]); err == nil && most < least {
			return fmt.Errorf("%s counts downwards", m[0])
		}
		bounded = !afterGroup && m[2] != ","
	default:
		return nil
	}
	if p.lookbehinds > 0 && !bounded {
		return errLookbehind
	}
	_ = p.take("?") || p.take("+")
	return nil
}

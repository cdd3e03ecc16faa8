package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// manyCharacters stands for an escape such as \d, which cannot bound a range.
const manyCharacters rune = -1

var (
	hexEscape     = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
	octalEscape   = regexp.MustCompile(`^0([0-3][0-7]{2}|[0-7]{1,2})`)
	controlEscape = regexp.MustCompile(`^c([A-Za-z])`)
	property      = regexp.MustCompile(`^[pP]([LMNPSZC]|\{(Is)?(L[ultmo]?|M[nec]?|N[dlo]?|P[dsecoif]?|S[mcko]?|Z[slp]?|C[cfosn]?)\}|` +
		`\{(Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space|` +
		`Is(Alphabetic|Letter|Lowercase|Uppercase|Digit|Punctuation|Latin)|java(LowerCase|UpperCase|Whitespace))\})`)

	controlLetters = map[rune]rune{'a': '\a', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
)

// class reads what follows a [.
func (p *parser) class() error {
	p.take("^")
	for empty := true; ; empty = false {
		var err error
		switch {
		case p.rest == "":
			return errors.New("a [ is never closed")
		case !empty && p.take("]"):
			return nil
		case p.take("["):
			err = p.nested(p.class)
		case p.take("&&"):
			if empty || !strings.HasPrefix(p.rest, "[") {
				return errors.New("write an intersection as [a-z&&[^x]]")
			}
		default:
			err = p.classRange()
		}
		if err != nil {
			return err
		}
	}
}

// classRange reads one character, one range or one escape such as \d.
func (p *parser) classRange() error {
	low, err := p.classCharacter()
	if err != nil || low == manyCharacters {
		return err
	}
	if len(p.rest) < 2 || p.rest[0] != '-' || p.rest[1] == ']' || p.rest[1] == '[' {
		return nil
	}
	p.next()
	high, err := p.classCharacter()
	if err == nil && high < low {
		return fmt.Errorf("the range that starts at %q does not end at a later character", low)
	}
	return err
}

func (p *parser) classCharacter() (rune, error) {
	if p.take(`\`) {
		return p.escape()
	}
	return p.next(), nil
}

func (p *parser) escapeOutsideClass() error {
	switch {
	case p.rest != "" && strings.Contains("bBAGZz", p.rest[:1]):
		p.next()
		return nil
	case p.rest != "" && strings.Contains("123456789RX", p.rest[:1]):
		p.next()
	case p.take("k"):
		if name := p.match(groupName); name == nil || !slices.Contains(p.names, name[1]) {
			return errors.New(`\k<name> must name an earlier group`)
		}
	default:
		_, err := p.escape()
		return err
	}
	if p.lookbehinds > 0 {
		return errLookbehind
	}
	return nil
}

// escape reads what follows a backslash, and returns the character it means.
func (p *parser) escape() (rune, error) {
	if p.rest == "" {
		return 0, errors.New("it ends in a backslash")
	}
	if m := p.match(hexEscape); m != nil {
		code, _ := strconv.ParseInt(m[1]+m[2]+m[3], 16, 32)
		if code > unicode.MaxRune || unicode.Is(unicode.Cs, rune(code)) {
			return 0, fmt.Errorf(`\%s is not a character`, m[0])
		}
		return rune(code), nil
	}
	if m := p.match(octalEscape); m != nil {
		code, _ := strconv.ParseInt(m[1], 8, 32)
		return rune(code), nil
	}
	if m := p.match(controlEscape); m != nil {
		return rune(m[1][0] ^ 64), nil
	}
	if p.match(property) != nil {
		return manyCharacters, nil
	}
	r := p.next()
	switch {
	case controlLetters[r] != 0:
		return controlLetters[r], nil
	case strings.ContainsRune("dDsSwWhHvV", r):
		// Java takes \v for one character where it starts a range.
		if r == 'v' && strings.HasPrefix(p.rest, "-") {
			return '\v', nil
		}
		return manyCharacters, nil
	case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return 0, fmt.Errorf(`the escape \%c is malformed or not supported here`, r)
	}
	return r, nil
}

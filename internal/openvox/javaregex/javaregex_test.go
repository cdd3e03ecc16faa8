package javaregex

import (
	"strings"
	"testing"
)

func TestGroupsOfValidPatterns(t *testing.T) {
	for pattern, want := range map[string]int{
		`^/puppet/v3/catalog/([^/]+)$`: 1,
		`^/a/(?!secret)(?<n>\w++)/\1`:  1,
		`(?<=/v\d{1,2})(?i:a|b)(c)?`:   1,
		`(?i)\Q(not a group\E((a)b)`:   2,
		`[(][]a][\w-.][a-z&&[^x]]\(`:   0,
		`\p{Alpha}{2,}?\x41\u00e9}]`:   0,
	} {
		if got, err := Groups(pattern); got != want || err != nil {
			t.Errorf("Groups(%s) = %d, %v; want %d", pattern, got, err, want)
		}
	}
}

func TestRefusedPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		`(a`:                     "never closed",
		`a)`:                     "closes no group",
		`[a`:                     "never closed",
		`*a`:                     "nothing to repeat",
		`/node/{certname}`:       "must start {n}",
		`a{3,1}`:                 "downwards",
		`(?P<n>a)`:               "must be followed by",
		`(?<n>a)(?<n>b)`:         "two groups",
		`(?<=(ab)+)c`:            "bounded length",
		`[z-a]`:                  "range",
		`\y`:                     `escape \y`,
		`a\`:                     "ends in a backslash",
		strings.Repeat("(", 99):  "deeper than 32",
		strings.Repeat("a", 2e3): "longer than 1024",
	} {
		if _, err := Groups(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Groups(%.20s) = %v, want an error with %q", pattern, err, want)
		}
	}
}

package openvox_test

import (
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/javaregex"
)

var regexPieces = strings.Fields(`a z A 0 9 é / . ^ $ | - , & && < > = : ! ( ( ( ) ) ) (a) (?: (?= (?! (?<= (?<! (?> (?<n> (?P<n> (?i) (?i: (?-s) (?x) (?
	[ [ [^ ] ] [a-z] [^/] * + ? { } {2} {2,} {1,3} {3,1} {,3} \ \\ \d \w \v \h \b \R \X \1 \k<n> \Q \E \. \] \y \0 \07 \x4 \x41 \x{1F600} \u0041 \cA \c
	\p{L} \pL \p{Alpha} \p{IsLatin} \p{Nope} \p [[:alpha:]]`)

// A pattern that passes the check must not stop the server.
func TestJavaCompilesEveryAcceptedPattern(t *testing.T) {
	need(t, "default-jdk-headless", "javac", "-version")
	random := rand.New(rand.NewPCG(*seed, 0))
	patterns := make([]string, 100_000**rounds)
	for i := range patterns {
		patterns[i] = awkward(random, regexPieces, 7)
	}
	cmd := exec.CommandContext(t.Context(), "java", "testdata/Groups.java")
	cmd.Stdin = strings.NewReader(strings.Join(patterns, "\n"))
	output, err := cmd.Output()
	must(t, err)
	answers := strings.Fields(string(output))
	if len(answers) != len(patterns) {
		t.Fatalf("Java judged %d of %d patterns", len(answers), len(patterns))
	}
	accepted, onlyJava := 0, 0
	for i, pattern := range patterns {
		groups, err := javaregex.Groups(pattern)
		switch {
		case err == nil && answers[i] != strconv.Itoa(groups):
			t.Errorf("seed %d: %s has %d groups, but Java says %s", *seed, pattern, groups, answers[i])
		case err == nil:
			accepted++
		case answers[i] != "-1":
			onlyJava++
		}
	}
	if accepted < 2*onlyJava {
		t.Errorf("the check is too strict")
	}
	t.Logf("seed %d: of %d patterns, both accept %d and only Java %d", *seed, len(patterns), accepted, onlyJava)
}

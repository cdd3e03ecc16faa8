// Package spelling finds the name that somebody meant.
package spelling

import (
	"fmt"
	"strings"
)

// Suggest asks whether the nearest of the known names was meant. If none is near, it returns otherwise.
func Suggest(typed string, known []string, otherwise string) string {
	a, least := strings.ToLower(typed), len(typed)/3+1
	for _, name := range known {
		b := strings.ToLower(name)
		d := distance(a, b)
		if min(len(a), len(b)) >= 4 && (strings.Contains(b, a) || strings.HasPrefix(a, b[:len(b)-1])) {
			d = min(d, len(typed)/3)
		}
		if d < least {
			least, otherwise = d, fmt.Sprintf("did you mean %q?", name)
		}
	}
	return otherwise
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	older, above := make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range len(a) {
		row := append(make([]int, 0, len(b)+1), i+1)
		for j := range len(b) {
			d := above[j]
			if a[i] != b[j] {
				d = 1 + min(d, above[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row = append(row, d)
		}
		older, above = above, row
	}
	return above[len(b)]
}

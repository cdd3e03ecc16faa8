package newer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/provenance"
)

func TestThan(t *testing.T) {
	offered := strings.Fields("0.9.0 1.0.0-rc.1 1.0.0 v1.0.1 1.1.0 1.1.1 1.2.0-rc.1 2.0.0 3.0.0")
	for running, want := range map[string]string{
		"1.0.0": "v1.0.1 1.1.1 3.0.0", "1.1.1+build": "  3.0.0", "3.0.0": "  ", "1.0.0-rc.1": "v1.0.1 1.2.0-rc.1 3.0.0", "0.1.0": " 0.9.0 3.0.0", "latest": "  ",
	} {
		if v := Than(running, offered); v.Patch+" "+v.Minor+" "+v.Major != want {
			t.Errorf("%s: got %+v, want %q", running, v, want)
		}
	}
}

func TestLowestFindsEachBoundaryInFewTries(t *testing.T) {
	for _, count := range []int{0, 1, 17, 18, 1000} {
		versions := make([]string, count)
		for i := range versions {
			versions[i] = strconv.Itoa(i)
		}
		for first, want := range append(slices.Clone(versions), "") {
			tries := 0
			got := Lowest(versions, func(version string) bool {
				tries++
				i, _ := strconv.Atoi(version)
				return i >= first
			})
			if got != want || tries > 36 {
				t.Fatalf("of %d: got %q after %d tries, want %q", count, got, tries, want)
			}
		}
	}
}

func TestDroppedValues(t *testing.T) {
	parse := func(text string) map[string]any {
		table, err := values.FromYAML([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	for name, tt := range map[string]struct {
		given, old, next    string
		oldNames, nextNames string
		// reads are the paths that the new chart prints.
		reads, want string
	}{
		"renamed":                       {given: "{a: {b: 1}, c: 2}", old: "{a: {b: 0}, c: 0}", next: "{z: {b: 0}, c: 0}", want: "a.b"},
		"never known":                   {given: "{typo: 1}", old: "{a: 0}", next: "{b: 0}"},
		"in a free map that stays":      {given: "{labels: {x: 1}}", old: "{labels: {}}", next: "{labels: {}}"},
		"in a free map that goes":       {given: "{labels: {x: 1}}", old: "{labels: {own: 1}}", next: "{b: 0}", want: "labels.x"},
		"in a map that became free":     {given: "{limits: {cpu: 1}}", old: "{limits: {cpu: 0}}", next: "{limits: {}}"},
		"in a map that became a text":   {given: "{image: {tag: 1}}", old: "{image: {tag: 0}}", next: "{image: a}", want: "image.tag"},
		"known to the templates alone":  {given: "{a: 1, b: 1}", old: "{}", next: "{}", oldNames: "a b", nextNames: "b", want: "a"},
		"passed through, beside others": {given: "{s: {a: 1}, x: 1, z: 1}", old: "{s: {a: 0}, x: 0, z: 0}", next: "{s: {b: 0}}", reads: "s", want: "x z"},
		"a null":                        {given: "{a: null}", old: "{a: 0}", next: "{}"},
		"refused by the new chart":      {given: "{a: 1}", old: "{a: 0}", next: "{}", nextNames: "a", reads: "fail", want: "a"},
	} {
		renders := 0
		got := DroppedValues(parse(tt.given), helm.Surface{Defaults: parse(tt.old), Named: strings.Fields(tt.oldNames)},
			helm.Surface{Defaults: parse(tt.next), Named: strings.Fields(tt.nextNames)}, func(given map[string]any) (string, error) {
				if renders++; tt.reads == "fail" {
					return "", errors.New("a is gone")
				}
				read, _ := provenance.At(given, strings.Split(tt.reads, "."))
				return fmt.Sprintf("random: %d\nchecksum: %v\nread: %v", renders, given, read), nil
			})
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

package serviceconfig

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

var days = regexp.MustCompile(`[0-9]{1,4}d`)

// MinVersionAge is spec.minVersionAge, or 0 if that is not set.
func MinVersionAge(spec *api.ServiceConfigSpec) (time.Duration, error) {
	if spec.MinVersionAge == "" {
		return 0, nil
	}
	age, err := time.ParseDuration(days.ReplaceAllStringFunc(string(spec.MinVersionAge), func(text string) string {
		count, _ := strconv.Atoi(text[:len(text)-1]) // the pattern has matched
		return strconv.Itoa(24*count) + "h"
	}))
	if err != nil {
		return 0, fmt.Errorf("spec.minVersionAge: %q is not a length of time; write it as 7d or 36h", spec.MinVersionAge)
	}
	return age, nil
}

// TooYoung has a sentence for each of the seen versions that spec.minVersionAge still keeps a release off.
func TooYoung(ssc *api.ShturvalServiceConfig, seen []api.SeenVersion, now time.Time) (sentences []string) {
	age, _ := MinVersionAge(&ssc.Spec) // a bad one is in the status
	for i, v := range seen {
		due := v.FirstSeen.Add(age)
		replaced := slices.ContainsFunc(seen[i+1:], func(later api.SeenVersion) bool { return later.Version == v.Version })
		if age == 0 || !due.After(now) || replaced {
			continue
		}
		what := "Version"
		if v.Version == ssc.Status.CurrentVersion {
			what = "New content of version" // as after a commit to a chart in Git
		}
		sentences = append(sentences, fmt.Sprintf("%s %s waits until %s, when it has been on offer for %s (spec.minVersionAge)",
			what, v.Version, due.UTC().Format(time.RFC3339), ssc.Spec.MinVersionAge))
	}
	return sentences
}

package main

import (
	"strings"
	"testing"
	"time"
)

func TestSpread(t *testing.T) {
	for want, values := range map[string][]float64{
		"": nil, "0": {0, 0}, "2.50 (2 to 3)": {3, 2}, "0.031 (0.030 to 12.3)": {12.34, 0.0301, 0.0312}, "1234": {1234.2},
	} {
		if got := spread(values); got != want {
			t.Errorf("%v gives %q, want %q", values, got, want)
		}
	}
}

func TestATargetIsJudgedByTheWorseLayoutAndTheBetterFlux(t *testing.T) {
	f := figures{
		{install100, theFloor, seconds}: {2}, {install100, oneProcess, seconds}: {6}, {install100, separate, seconds}: {30, 9, 1},
		{install100, fluxDefault, seconds}: {90}, {install100, fluxTuned, seconds}: {20},
		{upgrade100, oneProcess, seconds}: {1}, {upgrade100, separate, seconds}: {1},
		{slowHooks, separate, perMinute}: {100}, {slowHooks, threeExecutors, perMinute}: {200},
	}
	report := f.markdown("")
	for _, want := range []string{
		"| Install 100, over the floor | at most 4 | 4.50 | **no** |",
		"| Install 100, over Flux | at most 0.5 | 0.450 | yes |",
		"| Upgrade 100, over Flux | at most 0.5 |  | unmeasured |",
		"over one | at least 2.5 | 2 | **no** |",
		"| Install 100 | wheelhouse, separate | 9 (1 to 30) |",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

func TestSpliceKeepsTheRestOfThePage(t *testing.T) {
	got, err := splice("a\n"+reportBegins+"old\n"+reportEnds+"b\n", "new\n")
	if want := "a\n" + reportBegins + "new\n" + reportEnds + "b\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := splice("a\n"+reportBegins, "new\n"); err == nil {
		t.Error("a page without the end mark would lose its rest")
	}
}

func TestCPUTime(t *testing.T) {
	if got := cpuTime("7 (a) b) S 1 7 7 0 -1 4194560 90 0 0 0 120 30 5 5 20 0"); got != 1600*time.Millisecond {
		t.Errorf("got %s", got)
	}
}

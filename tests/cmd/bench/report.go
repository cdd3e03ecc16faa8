package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	reportBegins = "<!-- make bench writes from here -->\n"
	reportEnds   = "<!-- to here -->\n"
)

// The order of the report.
var (
	contenders = []string{theFloor, oneProcess, separate, threeExecutors, lastRelease, fluxTuned, fluxDefault, theHelmCLI}
	scenarios  = []string{
		install100, upgrade100, installOne, upgradeOne, installPublic, installLarge, upgradeLarge, installStack, upgradeStack,
		chainOf5, chainOf10, chainOf60, removeChainOf5, removeChainOf60, remove100, heldRemoval,
		install1000, restart1000, remove1000, spread1000, spread10000, drift10000, hugeIndex, amongUnrelated,
		besideHealthy, besideStuck, driftAtRest, driftUnderLoad, idle1000, slowHooks,
	}
	columns = []metric{seconds, cpuSeconds, mebibytes, requests}
	remarks = []metric{percentOfCore, perMinute, secondsToRepair, secondsOfWork, readsEach, requestsEach}
)

func (f figures) markdown(machine string) string {
	var out strings.Builder
	out.WriteString(machine + "\n\n| Target | Bound | Reached | Holds |\n|---|---|---|---|\n")
	for _, t := range f.targets() {
		out.WriteString(t.row())
	}
	out.WriteString("\n| Scenario | Contender | Wall time, s | CPU, s | Peak memory, MiB | API requests | Other | Runs |\n|---|---|---|---|---|---|---|---|\n")
	for _, scenario := range scenarios {
		for _, who := range contenders {
			var cells, other []string
			runs := 0
			for _, m := range slices.Concat(columns, remarks) {
				values := f[figure{scenario, who, m}]
				runs = max(runs, len(values))
				if slices.Contains(columns, m) {
					cells = append(cells, spread(values))
				} else if values != nil {
					other = append(other, spread(values)+" "+string(m))
				}
			}
			if runs > 0 {
				fmt.Fprintf(&out, "| %s | %s | %s | %s | %d |\n", scenario, who, strings.Join(cells, " | "), strings.Join(other, "; "), runs)
			}
		}
	}
	return out.String()
}

func find(pattern string, text []byte) string {
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "(unknown)"
}

func output(ctx context.Context, program string, args ...string) []byte {
	out, _ := exec.CommandContext(ctx, program, args...).Output() // what it would have said is then unknown
	return out
}

func describeMachine(ctx context.Context) string {
	version := func(program string, args ...string) string {
		return find(`(\d+\.\d+\.\d+)`, output(ctx, program, args...))
	}
	cpus, _ := os.ReadFile("/proc/cpuinfo") // the model is then unknown
	return fmt.Sprintf("Machine: %d cores of %s, shared by the contender, Kubernetes %s and etcd %s. Helm CLI %s.",
		runtime.NumCPU(), find(`model name\s*: (.*)`, cpus), version("kube-apiserver", "--version"), version("etcd", "--version"),
		version("helm", "version", "--short"))
}

func describeFlux(ctx context.Context, folder string) string {
	built := func(program string) string {
		return program + " " + find(`\tmod\t\S+\tv(\d+\.\d+\.\d+)\s`, output(ctx, "go", "version", "-m", filepath.Join(folder, program)))
	}
	return fmt.Sprintf("Flux: %s and %s.", built("helm-controller"), built("source-controller"))
}

// splice replaces the report in a page.
func splice(page, report string) (string, error) {
	before, rest, begins := strings.Cut(page, reportBegins)
	_, after, ends := strings.Cut(rest, reportEnds)
	if !begins || !ends {
		return "", errors.New("docs/performance.md lacks the comments that mark the report's place")
	}
	return before + reportBegins + report + reportEnds + after, nil
}

func writeManual(root, report, plot string) error {
	path := filepath.Join(root, "docs", "performance.md")
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page, err := splice(string(old), report)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(page), 0o644), os.WriteFile(filepath.Join(root, "docs", "performance.svg"), []byte(plot), 0o644))
}

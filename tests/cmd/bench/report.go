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
		install100, upgrade100, installOne, installPublic, chainOf10, install1000, restart1000, hugeIndex, amongUnrelated,
		besideHealthy, besideStuck, driftAtRest, driftUnderLoad, idle1000, slowHooks,
	}
	columns = []metric{seconds, cpuSeconds, mebibytes, requests}
	remarks = []metric{percentOfCore, perMinute, secondsOfWork}
)

func (f figures) markdown(machine string) string {
	var out strings.Builder
	out.WriteString(machine + "\n\n| Target | Bound | Reached | Holds |\n|---|---|---|---|\n")
	for _, t := range f.targets() {
		out.WriteString(t.row())
	}
	out.WriteString("\n| Scenario | Contender | Wall time, s | CPU, s | Peak memory, MiB | API requests | Other |\n|---|---|---|---|---|---|---|\n")
	for _, scenario := range scenarios {
		for _, who := range contenders {
			var cells []string
			for _, m := range columns {
				cells = append(cells, spread(f[figure{scenario, who, m}]))
			}
			other := ""
			for _, m := range remarks {
				if values := f[figure{scenario, who, m}]; values != nil {
					other = spread(values) + " " + string(m)
				}
			}
			if cells = append(cells, other); slices.Max(cells) != "" {
				fmt.Fprintf(&out, "| %s | %s | %s |\n", scenario, who, strings.Join(cells, " | "))
			}
		}
	}
	return out.String()
}

func describeMachine(ctx context.Context, o options, charts int) string {
	find := func(pattern string, text []byte) string {
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "(unknown)"
	}
	version := func(program string, args ...string) string {
		out, _ := exec.CommandContext(ctx, program, args...).Output() // it is then unknown
		return find(`(\d+\.\d+\.\d+)`, out)
	}
	cpus, _ := os.ReadFile("/proc/cpuinfo") // likewise
	runs := fmt.Sprintf("Medians of %d runs, with the least and the greatest in brackets", o.runs)
	if o.runs == 1 {
		runs = "One run (`RUNS=1`), so without a spread"
	}
	text := fmt.Sprintf("%s. Machine: %d cores of %s, shared by the contender, Kubernetes %s and etcd %s. Helm CLI %s. Namespaces: %d. Public charts: %d.",
		runs, runtime.NumCPU(), find(`model name\s*: (.*)`, cpus), version("kube-apiserver", "--version"), version("etcd", "--version"),
		version("helm", "version", "--short"), o.namespaces, charts)
	if o.flux == "" {
		return text + " Flux did not run, so the ratios to it are unmeasured."
	}
	built := func(program string) string {
		out, _ := exec.CommandContext(ctx, "go", "version", "-m", filepath.Join(o.flux, program)).Output() // likewise
		return program + " " + find(`\tmod\t\S+\tv(\d+\.\d+\.\d+)\s`, out)
	}
	return fmt.Sprintf("%s Flux: %s and %s.", text, built("helm-controller"), built("source-controller"))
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

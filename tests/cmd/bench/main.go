// Command bench measures wheelhouse against the API server's own limit, the
// Helm CLI and Flux. Each trial gets a control plane of its own. It needs Linux,
// whose /proc gives the contenders' CPU time and memory.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

type options struct {
	runs, namespaces         int
	only                     string
	flux, charts, profileDir string
	released                 string
	requests                 bool
}

func main() {
	var o options
	flag.IntVar(&o.runs, "runs", 3, "how often each trial runs")
	flag.IntVar(&o.namespaces, "namespaces", 1, "over how many namespaces the releases are spread")
	flag.StringVar(&o.only, "only", "", "a regular expression that picks trials by name; the manual is then left as it is")
	flag.StringVar(&o.flux, "flux", "", "a folder with the programs helm-controller and source-controller, and their CRDs as *.yaml")
	flag.StringVar(&o.released, "released", "", "a checkout of the last release, with its bin/wheelhouse built")
	flag.StringVar(&o.charts, "charts", "", "a folder of public charts")
	flag.StringVar(&o.profileDir, "profiles", "", "a folder for a CPU and a heap profile of serve all in each scenario")
	flag.BoolVar(&o.requests, "requests", false, "list each scenario's API requests by kind")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if err := checkFlux(o.flux); err != nil {
		return err
	}
	public, err := pickCharts(ctx, o.charts)
	if err != nil {
		return err
	}
	all := figures{}
	var failures []error
	// The runs take turns, so that a slow spell of the machine does not fall on one contender.
	for i := range o.runs {
		for _, t := range trials(o, public) {
			if !only.MatchString(t.String()) {
				continue
			}
			fmt.Fprintf(os.Stderr, "%s run %d of %d: %s\n", time.Now().Format(time.TimeOnly), i+1, o.runs, t)
			err := t.run(ctx, o, all)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// The other trials' figures are still worth having.
			if err != nil {
				fmt.Fprintln(os.Stderr, "  failed:", err)
				failures = append(failures, fmt.Errorf("%s: %w", t, err))
			}
		}
	}
	if len(all)+len(failures) == 0 {
		return fmt.Errorf("no trial's name matches %q", o.only)
	}
	report := all.markdown(describeMachine(ctx, o, len(public)))
	fmt.Print(report)
	if o.only != "" || failures != nil {
		return errors.Join(failures...)
	}
	root, err := parts.Root()
	if err != nil {
		return err
	}
	return writeManual(root, report, all.plot())
}

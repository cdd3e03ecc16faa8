package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// wheelhouse runs the command line in the folder of the examples, and checks its exit code.
func (d *demo) wheelhouse(ctx context.Context, code int, args string) error {
	fmt.Printf("\n$ wheelhouse %s\n", args)
	cmd, err := d.plane.Command(ctx, strings.Fields(args)...)
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(d.examples, "platform"), os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		return fmt.Errorf("wheelhouse %s: want the exit code %d, got %d (%w)", args, code, cmd.ProcessState.ExitCode(), err)
	}
	return nil
}

func (d *demo) plan(ctx context.Context) error { return d.wheelhouse(ctx, 2, "plan -f patch.yaml") }

func (d *demo) why(ctx context.Context) error {
	for _, step := range []struct{ name, values, awaited string }{
		{"database", "tag: cannot-pull", "cannot pull"}, {"shop", "tag: v2", "Waiting for database"},
	} {
		err := d.plane.Apply(ctx, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s-image}\nspec: {shturvalServiceConfigName: %[3]s, customvalues: {%s}}",
			api.GroupVersion, api.KindServicePatch, step.name, step.values))
		if err != nil {
			return err
		}
		err = d.await(ctx, func() error {
			ssc, err := d.plane.Done(ctx, step.name)
			if ssc != nil && strings.Contains(meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady).Message, step.awaited) {
				return nil
			}
			return fmt.Errorf("%s does not say %q: %w", step.name, step.awaited, err)
		})
		if err != nil {
			return err
		}
	}
	if err := d.wheelhouse(ctx, 0, "why shop"); err != nil {
		return err
	}
	fmt.Println("\n$ kubectl delete ssp database-image")
	if _, err := d.plane.Kubectl(ctx, "", "delete", "ssp", "database-image"); err != nil {
		return err
	}
	return d.wheelhouse(ctx, 0, "wait --all --timeout 1m")
}

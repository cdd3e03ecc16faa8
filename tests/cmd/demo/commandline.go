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

// wheelhouse runs the command line in the checkout, and checks its exit code.
func (d *demo) wheelhouse(ctx context.Context, code int, args string) error {
	fmt.Printf("\n$ wheelhouse %s\n", args)
	cmd, err := d.plane.Command(ctx, strings.Fields(args)...)
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.git.Dir, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		return fmt.Errorf("wheelhouse %s: want the exit code %d, got %d (%w)", args, code, cmd.ProcessState.ExitCode(), err)
	}
	return nil
}

func (d *demo) plan(ctx context.Context) error {
	patch, err := d.example("patch.yaml")
	if err == nil {
		err = os.WriteFile(filepath.Join(d.git.Dir, "patch.yaml"), []byte(patch), 0o644)
	}
	if err != nil {
		return err
	}
	return d.wheelhouse(ctx, 2, "plan -f . --source platform")
}

func (d *demo) why(ctx context.Context) error {
	patches := map[string]string{}
	for name, tag := range map[string]string{"database": "cannot-pull", "shop": "v2"} {
		patches[name+"-image.yaml"] = fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s-image}\nspec: {shturvalServiceConfigName: %[3]s, customvalues: {tag: %s}}\n",
			api.GroupVersion, api.KindServicePatch, name, tag)
	}
	if err := d.commit(ctx, "Move to new images", patches); err != nil {
		return err
	}
	for name, awaited := range map[string]string{"database": "cannot pull", "shop": "Waiting for database"} {
		err := d.await(ctx, func() error {
			ssc, err := d.plane.Done(ctx, name)
			if ssc != nil && strings.Contains(meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady).Message, awaited) {
				return nil
			}
			return fmt.Errorf("%s does not say %q: %w", name, awaited, err)
		})
		if err != nil {
			return err
		}
	}
	if err := d.wheelhouse(ctx, 0, "why shop"); err != nil {
		return err
	}
	fmt.Println()
	if err := d.commit(ctx, "Give the database its old image", map[string]string{"database-image.yaml": ""}); err != nil {
		return err
	}
	if err := d.wheelhouse(ctx, 0, "wait source/platform --timeout 1m"); err != nil {
		return err
	}
	return d.wheelhouse(ctx, 0, "history shop")
}

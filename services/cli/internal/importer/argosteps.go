package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const skipReconcile = "argocd.argoproj.io/skip-reconcile"

// The commands take a namespace and the name of an Application.
const (
	// Without its finalizers, an Application's deletion neither takes its objects along nor runs their hooks.
	releaseCommand = `     kubectl -n %s patch applications.argoproj.io/%s --type merge -p '{"metadata":{"finalizers":null,"annotations":{"` + skipReconcile + `":"true"}}}'`
	pauseCommand   = `     kubectl -n %s annotate --overwrite applications.argoproj.io/%s ` + skipReconcile + `=true`
	unpauseCommand = `     kubectl -n %s annotate applications.argoproj.io/%s ` + skipReconcile + `-`
	isReleased     = `     test "$(kubectl -n %[1]s get applications.argoproj.io/%[2]s -o jsonpath='{.metadata.annotations.argocd\.argoproj\.io/skip-reconcile}{.metadata.finalizers}')" = true`
	checkCommand   = isReleased + ` || echo %[2]s is not safe to remove`
	removeCommand  = isReleased + ` && kubectl -n %[1]s delete applications.argoproj.io/%[2]s`
)

// argoMakers are what would undo an edit of some Applications, or make them again.
type argoMakers struct {
	// parents are the Applications above them, the topmost first.
	parents []*application
	// pauses are the commands for the parents and the ApplicationSets. Each comes after that for its own maker, which would undo it.
	pauses []string
}

func findMakers(ctx context.Context, read func(context.Context, kube.Ref) (*unstructured.Unstructured, error), imported, all []*application) (*argoMakers, error) {
	makers, seen := &argoMakers{}, map[argoResource]bool{}
	var climb func(object argoResource) error
	climbFrom := func(app *application) error {
		for _, owner := range app.Metadata.OwnerReferences {
			set := argoResource{Group: argoGroup, Kind: owner.Kind, Namespace: app.Metadata.Namespace, Name: owner.Name}
			if owner.Kind != "ApplicationSet" || seen[set] {
				continue
			}
			live, err := read(ctx, kube.Ref{GroupVersionKind: argoVersion.WithKind(set.Kind), Namespace: set.Namespace, Name: set.Name})
			if err == nil {
				err = climb(set)
			}
			if err != nil {
				return fmt.Errorf("read the ApplicationSet %s: %w", set.Name, err)
			}
			if live != nil {
				makers.pauses = append(makers.pauses, preserveCommand(live))
			}
		}
		return climb(argoResource{Group: argoGroup, Kind: "Application", Namespace: app.Metadata.Namespace, Name: app.Metadata.Name})
	}
	// An Application's status lists what it applies, however Argo CD tracks objects.
	climb = func(object argoResource) error {
		if seen[object] {
			return nil
		}
		seen[object] = true
		for _, parent := range all {
			if slices.Contains(parent.Status.Resources, object) {
				if err := climbFrom(parent); err != nil {
					return err
				}
				if !slices.Contains(makers.parents, parent) {
					makers.parents = append(makers.parents, parent)
					makers.pauses = append(makers.pauses, fmt.Sprintf(pauseCommand, parent.Metadata.Namespace, parent.Metadata.Name))
				}
			}
		}
		return nil
	}
	for _, app := range imported {
		if err := climbFrom(app); err != nil {
			return nil, err
		}
	}
	return makers, nil
}

// preserveCommand makes an ApplicationSet leave the annotation on its Applications, and give them no finalizer.
func preserveCommand(set *unstructured.Unstructured) string {
	kept, _, _ := unstructured.NestedStringSlice(set.Object, "spec", "preservedFields", "annotations")
	if !slices.Contains(kept, skipReconcile) {
		kept = append(kept, skipReconcile)
	}
	list, _ := json.Marshal(kept) // strings always encode
	return fmt.Sprintf(`     kubectl -n %s patch applicationsets.argoproj.io/%s --type merge -p '{"spec":{"preservedFields":{"annotations":%s},`+
		`"syncPolicy":{"preserveResourcesOnDeletion":true},"template":{"metadata":{"finalizers":null}}}}'`,
		set.GetNamespace(), set.GetName(), strings.ReplaceAll(string(list), "'", `\u0027`))
}

// argoSteps relies on Argo CD doing nothing at all for an Application that it is told to skip. names gives the service configs by origin.
func argoSteps(apps []*application, makers *argoMakers, names map[string]string) (steps []string) {
	if apps == nil {
		return nil
	}
	number := 0
	step := func(text string, commands ...string) {
		number++
		steps = append(append(steps, fmt.Sprintf("%d. %s", number, text)), commands...)
	}
	each := func(format string, apps []*application) (commands []string) {
		for _, app := range apps {
			commands = append(commands, fmt.Sprintf(format, app.Metadata.Namespace, app.Metadata.Name))
		}
		return commands
	}
	if makers.pauses != nil {
		step("Keep what makes the Applications from undoing the next step. No Application of a patched ApplicationSet deletes its objects any more.", makers.pauses...)
	}
	step("Make Argo CD skip the Applications, and remove their finalizers. With those, deleting an Application deletes its objects.", each(releaseCommand, apps)...)
	step(stepApply)
	var approvals []string
	for _, app := range apps {
		approvals = append(approvals, "     wheelhouse approve "+names[app.origin()])
	}
	step("Read each plan, and approve it. It should only add Helm's label and annotations; if it restarts or changes more, correct the values first.", approvals...)
	step(stepWait)
	step("Check the Applications. If a line prints a name, another tool has undone the edit of it; stop that tool, and edit it again.", each(checkCommand, apps)...)
	step("Remove the Applications from Git, or from their ApplicationSet's generator, but keep their namespaces.")
	step("Delete those that are left. Each line repeats the check, and leaves an Application that fails it.", each(removeCommand, apps)...)
	if makers.parents != nil {
		step("Let the Applications above them go on.", each(unpauseCommand, makers.parents)...)
	}
	step("Remove take-ownership and no-hooks from spec.extraargs, or no upgrade will run its hooks. Remove approval: manual once you have dealt with the notes above.")
	return steps
}

package importer

import (
	"cmp"
	"fmt"
	"slices"
)

// The commands take a namespace and an object.
const (
	// A Kustomization undoes what kubectl's own field managers have set, and spares this one.
	suspendCommand = `     kubectl -n %s patch %s --field-manager=flux-client-side-apply --type merge -p '{"spec":{"suspend":true}}'`
	deleteCommand  = `     test "$(kubectl -n %[1]s get %[2]s -o jsonpath='{.spec.suspend}')" = true && kubectl -n %[1]s delete %[2]s`
)

// fluxSteps relies on Flux leaving the release alone when a suspended HelmRelease is deleted.
func fluxSteps(releases []*helmRelease) []string {
	if releases == nil {
		return nil
	}
	var suspends, deletes []string
	for _, hr := range releases {
		namespace, object := hr.Metadata.Namespace, "helmreleases.helm.toolkit.fluxcd.io/"+hr.Metadata.Name
		suspends = append(suspends, fmt.Sprintf(suspendCommand, namespace, object))
		deletes = append(deletes, fmt.Sprintf(deleteCommand, namespace, object))
	}
	return slices.Concat(
		[]string{"1. Suspend whatever applies the HelmReleases, and then those. Flux uninstalls one that is deleted while it is not suspended."},
		suspendParents(releases, "kustomizations", "kustomize.toolkit.fluxcd.io"),
		suspendParents(releases, "helmreleases", "helm.toolkit.fluxcd.io"),
		suspends,
		[]string{
			"2. " + stepApply,
			"3. " + stepWait,
			"4. Delete the HelmReleases. Each line first checks spec.suspend; where it deletes nothing, something has undone step 1.",
		},
		deletes,
		[]string{
			"5. Remove them from Git, or from the chart that makes them, but keep their namespaces and the Secrets and ConfigMaps that the output names.",
			"6. Resume what you suspended first.",
		},
	)
}

// suspendParents goes by the labels that a controller of Flux puts on what it applies.
func suspendParents(releases []*helmRelease, resource, group string) (commands []string) {
	for _, hr := range releases {
		if name := hr.Metadata.Labels[group+"/name"]; name != "" {
			namespace := cmp.Or(hr.Metadata.Labels[group+"/namespace"], hr.Metadata.Namespace)
			commands = append(commands, fmt.Sprintf(suspendCommand, namespace, resource+"."+group+"/"+name))
		}
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

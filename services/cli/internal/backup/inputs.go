package backup

import (
	"fmt"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// What a restore's input would do to the releases that the cluster has. Nothing here does I/O.

// requests are the annotations that are about one state of a release's records.
var requests = []string{api.AnnotationRollback, api.AnnotationAbort}

// configOf names the service config that an object is or patches, or returns "".
func configOf(obj Object) string {
	switch roleOf(obj) {
	case serviceConfig:
		return obj.GetName()
	case patch:
		return text(obj, "spec", "shturvalServiceConfigName")
	}
	return ""
}

// savedAsAbsent reports whether a service config's mode is absent after the backup's patches.
func (f facts) savedAsAbsent(config Object) bool {
	var patches []api.ShturvalServicePatch
	for _, obj := range f.saved {
		if roleOf(obj) == patch && configOf(obj) == config.GetName() {
			patches = append(patches, *typed[api.ShturvalServicePatch](obj))
		}
	}
	serviceconfig.SortPatches(patches)
	return serviceconfig.MergedMode(asServiceConfig(config), patches) == api.ModeAbsent
}

// wouldUninstall reports whether loading a service config would uninstall a release that is not the backup's.
// Mode absent does that once, and the status that says it was done is not in the backup.
func (f facts) wouldUninstall(config Object) bool {
	release, live := f.releaseOfConfig[config.GetName()], f.live[idOf(config)]
	return f.installed[release] && !f.releases[release].load && f.savedAsAbsent(config) &&
		(live == nil || !serviceconfig.BeingRemoved(asServiceConfig(live)))
}

// movedOn says how a release has left the backup behind, or returns "".
func (f facts) movedOn(release api.ReleaseReference) string {
	if how := f.releases[release].movedOn; how != "" {
		return fmt.Sprintf("the release %s %s", place(release), how)
	}
	return ""
}

// risks says, for each input of a release, why creating it would change that release by surprise.
func (f facts) risks() map[kube.Ref]string {
	risks, ofConfig, ofSource := map[kube.Ref]string{}, map[string]string{}, map[kube.Ref]string{}
	configs := slices.DeleteFunc(slices.Clone(f.saved), func(obj Object) bool { return roleOf(obj) != serviceConfig })
	for _, config := range configs {
		release := f.releaseOfConfig[config.GetName()]
		if movedOn := f.movedOn(release); movedOn != "" {
			ofConfig[config.GetName()] = "it is missing, and may take a release back: " + movedOn
			sources := namedBy(config, "")
			if live := f.live[idOf(config)]; live != nil {
				sources = append(sources, namedBy(live, "")...)
			}
			for _, source := range sources {
				if live, isSaved := f.live[source.ID()]; isSaved && live == nil {
					ofSource[source.ID()] = ofConfig[config.GetName()]
				}
			}
		}
		if f.wouldUninstall(config) {
			ofConfig[config.GetName()] = fmt.Sprintf("the backup's mode is absent, which uninstalls the release %s that runs in this cluster", place(release))
		}
	}
	for _, obj := range f.saved {
		risk := ofConfig[configOf(obj)]
		// Such a source may be left out. A definition would then make it all the same, and another release be upgraded without it.
		sources := []kube.Ref{idOf(obj)}
		if role := roleOf(obj); role == cloudControlDefinition || role == serviceConfig {
			sources = append(sources, namedBy(obj, "")...)
		}
		for _, source := range sources {
			switch {
			case risk != "" || ofSource[source.ID()] == "":
			case source.ID() == idOf(obj):
				risk = ofSource[source.ID()]
			default:
				risk = fmt.Sprintf("it names %s; %s", source, ofSource[source.ID()])
			}
		}
		risks[idOf(obj)] = risk
	}
	return risks
}

// withoutStaleRequests returns an object as it is to be loaded, and the requests that were dropped from it.
// A rollback or an abort comes back only with the records that it was asked for.
func (f facts) withoutStaleRequests(obj Object) (_ Object, dropped []string) {
	state, hasRecords := f.releases[f.releaseOfConfig[obj.GetName()]]
	// A release that is still at the backup's revision would lose its hold with its service config.
	if roleOf(obj) != serviceConfig || state.load || hasRecords && state.movedOn == "" && f.live[idOf(obj)] == nil {
		return obj, nil
	}
	obj = obj.DeepCopy()
	annotations := obj.GetAnnotations()
	for _, key := range requests {
		if _, asked := annotations[key]; asked {
			dropped = append(dropped, key)
			delete(annotations, key)
		}
	}
	obj.SetAnnotations(annotations)
	return obj, dropped
}

// savedConfig returns a service config of the backup, or nil.
func (f facts) savedConfig(name string) Object {
	if i := slices.IndexFunc(f.saved, func(obj Object) bool { return obj.GetName() == name && roleOf(obj) == serviceConfig }); i >= 0 {
		return f.saved[i]
	}
	return nil
}

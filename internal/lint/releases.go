package lint

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// decode fills in what fits. The schema check has reported what does not.
func decode[T any](s subject) (typed T) {
	data, _ := json.Marshal(s.Object.Object)
	_ = json.Unmarshal(data, &typed)
	return typed
}

// checkReleases applies the services' own checks, and those that span objects.
func checkReleases(all []subject) {
	var configs []api.ShturvalServiceConfig
	var patches []api.ShturvalServicePatch
	var repos []string
	subjects := map[string]subject{}
	for _, s := range all {
		if s.GroupVersionKind().Group != api.GroupVersion.Group || s.GetName() == "" {
			continue
		}
		id := s.GetKind() + "/" + s.GetName()
		if first, twice := subjects[id]; twice {
			s.reportTwin(first)
			continue
		}
		subjects[id] = s
		s.checkRequests()
		switch s.GetKind() {
		case api.KindServiceConfig:
			configs = append(configs, decode[api.ShturvalServiceConfig](s))
		case api.KindServicePatch:
			patches = append(patches, decode[api.ShturvalServicePatch](s))
		case api.KindRepoConfig:
			repos = append(repos, s.GetName())
			s.checkVerification(decode[api.ShturvalRepoConfig](s).Spec)
			s.checkRepository()
		}
	}

	snapshot := overview.New(configs, patches)
	names, cycleOf, classes := snapshot.Names(), snapshot.Order().Cycles(), slices.Sorted(maps.Keys(snapshot.Classes()))
	for _, p := range patches {
		s := subjects[api.KindServicePatch+"/"+p.Name]
		s.needs(path{"spec", "shturvalServiceConfigName"}, "service config", p.Spec.ShturvalServiceConfigName, names)
		s.refuse(path{"spec", "version"}, serviceconfig.CheckPatchVersion(snapshot.Configs[p.Spec.ShturvalServiceConfigName], p.Spec.Version))
	}
	claims, cyclic := map[api.ReleaseReference]string{}, map[string]bool{}
	for _, name := range names {
		s, ssc := subjects[api.KindServiceConfig+"/"+name], snapshot.Configs[name]
		s.checkConfig(ssc, snapshot.Patches[name])
		if repo, ok := subjects[api.KindRepoConfig+"/"+ssc.Spec.RepoName]; ok {
			s.checkPin(ssc, repo)
		}
		s.needs(path{"spec", "reponame"}, "repository", ssc.Spec.RepoName, repos)
		for i, dependency := range ssc.Spec.Dependency {
			s.needs(path{"spec", "dependency", i}, "service config", dependency, names)
		}
		for i, class := range ssc.Spec.DependencyClass {
			s.needs(path{"spec", "dependencyclass", i}, "service config of the class", class, classes)
		}
		release := serviceconfig.WantedRelease(ssc)
		if other := claims[release]; other != "" {
			s.report(Error, path{"spec", "releaseName"}, "%s has the same release; set another releaseName or namespace", other)
		}
		claims[release] = name
		if cycle := cycleOf(name); cycle != nil && !cyclic[name] {
			at := path{"spec", "dependencyclass"}
			if i := slices.Index(ssc.Spec.Dependency, cycle[1]); i >= 0 {
				at = path{"spec", "dependency", i}
			}
			s.report(Error, at, "the dependencies form a cycle: %s; remove one of them", strings.Join(cycle, " -> "))
			for _, member := range cycle {
				cyclic[member] = true
			}
		}
	}
}

func (s subject) reportTwin(first subject) {
	at := path{"metadata", "name"}
	if s.Kustomization != "" && first.Kustomization != "" {
		s.report(Error, at, "is built by both %s and %s; name only one of these folders", first.Kustomization, s.Kustomization)
		return
	}
	file, line := first.Locate()
	s.report(Error, at, "is also defined at %s:%d; remove or rename one", file, line)
}

func (s subject) needs(at path, what, name string, known []string) {
	if name != "" && !slices.Contains(known, name) {
		s.report(Warning, at, "these files have no %s %q; %s", what, name, spelling.Suggest(name, known, "add one, unless the cluster has it"))
	}
}

func (s subject) refuse(at path, err error) {
	if err == nil {
		return
	}
	if f := s.report(Error, at, "%s", err); strings.HasPrefix(f.Message, "spec.") {
		f.Field = "" // the message names it
	}
}

func (s subject) checkConfig(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) {
	spec := &ssc.Spec
	s.refuse(path{"spec", "version"}, chartrepo.CheckVersion(spec.Chart, spec.Version))
	s.checkVersionAge(spec)
	if spec.ReleaseName == "" {
		s.refuse(path{"metadata", "name"}, helm.CheckReleaseName(ssc.Name))
	}
	for _, key := range slices.Sorted(maps.Keys(spec.ExtraArgs)) {
		alone := &api.ServiceConfigSpec{Namespace: spec.Namespace, Version: spec.Version, ExtraArgs: map[string]string{key: spec.ExtraArgs[key]}}
		_, err := serviceconfig.ParseOptions(alone, serviceconfig.Options{})
		s.refuse(path{"spec", "extraargs", key}, err)
	}
	// What is no length of time at all, the schema check has reported.
	if timeout, err := time.ParseDuration(string(spec.Timeout)); err == nil && timeout == 0 {
		s.report(Error, path{"spec", "timeout"}, "must be above zero; write it as 90s or 10m, or leave it out")
	}
	for i, source := range spec.ValuesFrom {
		if source.TargetPath != "" {
			s.refuse(path{"spec", "valuesFrom", i, "targetPath"}, values.Set(map[string]any{}, source.TargetPath, ""))
		}
	}
	_, err := health.Compile(spec.HealthChecks)
	s.refuse(path{"spec", "healthChecks"}, err)
	merged, err := serviceconfig.MergedValues(ssc, patches)
	s.refuse(path{"spec", "customvalues"}, err)
	// A flag that is wrong by itself has been reported.
	if _, err := serviceconfig.ParseOptions(spec, serviceconfig.Options{}); err == nil {
		under, _ := serviceconfig.Values(merged)
		_, err = serviceconfig.WithSetFlags(spec, under)
		s.refuse(path{"spec", "extraargs"}, err)
	}
}

// checkRequests looks at the annotations that the commands for an incident write.
func (s subject) checkRequests() {
	annotated := api.ShturvalServiceConfig{ObjectMeta: decode[metav1.PartialObjectMetadata](s).ObjectMeta}
	request := serviceconfig.RequestsOf(&annotated)
	if _, there := annotated.Annotations[api.AnnotationTest]; there {
		s.report(Warning, path{"metadata", "annotations", api.AnnotationTest}, "comes back with each apply of this file; remove it, and set spec.tests to run")
	}
	for _, key := range []string{api.AnnotationSuspend, api.AnnotationRollback, api.AnnotationAbort} {
		_, there := annotated.Annotations[key]
		_, malformed := request.RollbackTarget()
		switch at := (path{"metadata", "annotations", key}); {
		case !there:
		case s.GetKind() != api.KindServiceConfig:
			s.report(Warning, at, "has an effect only on a service config; remove it")
		case key == api.AnnotationRollback && malformed != nil:
			s.report(Error, at, "%q names no revision; remove it, and run `wheelhouse rollback %s`", request.Rollback, s.GetName())
		default:
			s.report(Warning, at, "comes back with each apply of this file, also after `wheelhouse resume`; remove it, and run `wheelhouse %s %s`",
				strings.TrimPrefix(key, "wheelhouse.dev/"), s.GetName())
		}
	}
}

package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// application is what an import reads of Argo CD's Application.
type application struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Project           string
		Source            *argoSource
		Sources           []argoSource
		Destination       struct{ Server, Name, Namespace string }
		IgnoreDifferences []ignoredDifference
		SyncPolicy        struct {
			Automated *struct {
				Enabled  *bool
				SelfHeal bool
			}
		}
	}
	Status struct {
		ControllerNamespace, SourceType string
		SourceTypes                     []string
		Sync                            argoRevisions
		History                         []argoRevisions
		OperationState                  struct{ Phase string }
		Resources                       []argoResource
	}
}

type argoSource struct {
	RepoURL, Path, TargetRevision, Chart, Ref string
	Helm                                      *argoHelm

	// revision is the version, commit or digest that was last synced.
	revision string
}

type argoHelm struct {
	ReleaseName, Namespace, Values, KubeVersion string
	ValuesObject                                json.RawMessage
	ValueFiles, APIVersions                     []string
	Parameters                                  []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }

	IgnoreMissingValueFiles, SkipCRDs, SkipSchemaValidation, PassCredentials bool
}

type argoRevisions struct {
	Status, Revision string
	Revisions        []string
}

type argoResource struct {
	Group, Kind, Namespace, Name string
	Hook                         bool
}

type ignoredDifference struct {
	Group, Kind, Name, Namespace                           string
	JSONPointers, JQPathExpressions, ManagedFieldsManagers []string
}

func (app *application) namespace() string { return cmp.Or(app.Spec.Destination.Namespace, "default") }
func (app *application) origin() string    { return app.namespace() + "/" + app.Metadata.Name }

// home is the namespace in which Argo CD keeps its logins.
func (app *application) home() string {
	return cmp.Or(app.Status.ControllerNamespace, app.Metadata.Namespace)
}

// sources returns them with the revisions that run.
func (app *application) sources() []argoSource {
	sources := slices.Clone(app.Spec.Sources)
	if len(sources) == 0 && app.Spec.Source != nil {
		sources = []argoSource{*app.Spec.Source}
	}
	// While it is out of sync, status.sync names what is to come.
	synced := app.Status.Sync
	if history := app.Status.History; synced.Status != "Synced" {
		if synced = (argoRevisions{}); len(history) > 0 {
			synced = history[len(history)-1]
		}
	}
	for i := range sources {
		if len(synced.Revisions) == len(sources) {
			sources[i].revision = synced.Revisions[i]
		} else if len(sources) == 1 {
			sources[i].revision = synced.Revision
		}
	}
	return sources
}

// chartSource returns the one source that makes objects. The others may only hold values files.
func (app *application) chartSource() (argoSource, error) {
	var charts []argoSource
	others := 0
	for i, s := range app.sources() {
		detected := app.Status.SourceType
		if i < len(app.Status.SourceTypes) {
			detected = app.Status.SourceTypes[i]
		}
		switch {
		case s.Ref != "" && s.Path == "" && s.Chart == "":
		case detected == "Helm" || detected == "" && (s.Chart != "" || s.Helm != nil):
			s.Helm = cmp.Or(s.Helm, &argoHelm{})
			charts = append(charts, s)
		default:
			others++
		}
	}
	switch {
	case len(charts) == 0:
		return argoSource{}, errors.New("it has no Helm source; a folder of manifests or a Kustomization can be a release too, through a RepoConfig with spec.git")
	case len(charts)+others > 1:
		return argoSource{}, errors.New("more than one of its sources makes objects, and a release has one chart; split it into one Application for each")
	}
	return charts[0], nil
}

func (app *application) release() api.ReleaseReference {
	ref := api.ReleaseReference{Namespace: app.namespace(), Name: app.Metadata.Name}
	if source, err := app.chartSource(); err == nil {
		ref.Name = cmp.Or(source.Helm.ReleaseName, ref.Name)
	}
	return ref
}

// check refuses an Application whose objects cannot be taken as they are.
func (app *application) check(source argoSource) error {
	to := app.Spec.Destination
	switch {
	case to.Name != "in-cluster" && strings.TrimRight(to.Server, "/") != "https://kubernetes.default.svc":
		return errors.New("its destination is another cluster; run wheelhouse there, and write its service config by hand")
	case app.Metadata.DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	case app.Status.OperationState.Phase == "Running" || app.Status.OperationState.Phase == "Terminating":
		return errors.New("a sync is under way; import it once that has ended")
	case slices.ContainsFunc(app.sources(), func(s argoSource) bool { return s.revision == "" }):
		return errors.New("its status does not say which revision runs; sync it, and import again")
	case source.Helm.Namespace != "" && source.Helm.Namespace != app.namespace():
		return errors.New("its helm.namespace differs from its destination, and a release has one namespace; make them equal")
	case slices.ContainsFunc(app.Status.Resources, func(r argoResource) bool {
		return r.Group == argoGroup && (r.Kind == "Application" || r.Kind == "ApplicationSet")
	}):
		return errors.New("its chart makes Applications, which drift repair would bring back; move those in, drop them from the chart, and import it then")
	}
	return nil
}

// translate gives all but the chart and its values, and says what is lost on the way.
func (app *application) translate(from *argoHelm) (c *candidate, notes []string) {
	// With no Helm record this is an install, so it must take the objects, run no install hook, and be seen first.
	c = &candidate{origin: app.origin(), release: app.release(), spec: api.ServiceConfigSpec{
		Mode: api.ModeAuto, Approval: api.ApprovalManual, ExtraArgs: map[string]string{"take-ownership": "true", "no-hooks": "true"},
	}}
	if from.SkipCRDs {
		c.spec.CRDs = api.CRDsSkip
	}
	if from.SkipSchemaValidation {
		c.spec.ExtraArgs["skip-schema-validation"] = "true"
	}
	for i, rule := range app.Spec.IgnoreDifferences {
		paths, lost := rule.paths()
		if len(paths) > 0 {
			c.spec.DriftIgnore = append(c.spec.DriftIgnore, api.DriftIgnore{Paths: paths, Target: selectorOf(rule.Group, rule.Kind, rule.Namespace, rule.Name)})
		}
		if lost {
			notes = append(notes, fmt.Sprintf("ignoreDifferences[%d] has a field manager or a jq query that names no one field; list those fields in spec.driftIgnore", i))
		}
	}
	if from.KubeVersion != "" || len(from.APIVersions) > 0 || from.PassCredentials {
		notes = append(notes, "no counterpart for helm.kubeVersion, helm.apiVersions or helm.passCredentials")
	}
	if auto := app.Spec.SyncPolicy.Automated; auto == nil || auto.Enabled != nil && !*auto.Enabled {
		notes = append(notes, "it is synced by hand; keep approval: manual to go on that way. Drift is always repaired")
	} else if !auto.SelfHeal {
		notes = append(notes, "Argo CD does not repair its drift, and wheelhouse will; name what others may change in spec.driftIgnore")
	}
	if app.Status.Sync.Status != "Synced" {
		notes = append(notes, "it is not in sync, so it is imported at the revision that was last synced, with the values that it has now")
	}
	return c, notes
}

// plainQuery matches a jq query that is only a path, such as .spec.replicas or .webhooks[0].clientConfig.
var plainQuery = regexp.MustCompile(`^(\.[A-Za-z_]\w*(\[\d+\])*)+$`)

func (rule ignoredDifference) paths() (paths []string, lost bool) {
	paths, lost = slices.Clone(rule.JSONPointers), len(rule.ManagedFieldsManagers) > 0
	for _, query := range rule.JQPathExpressions {
		if query = strings.TrimSpace(query); plainQuery.MatchString(query) {
			paths = append(paths, strings.NewReplacer(".", "/", "[", "/", "]", "").Replace(query))
		} else {
			lost = true
		}
	}
	return paths, lost
}

// selectorOf takes names, in which * stands for any text.
func selectorOf(group, kind, namespace, name string) *api.Selector {
	pattern := func(glob string) string { return strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") }
	return &api.Selector{Group: pattern(group), Kind: pattern(kind), Namespace: pattern(namespace), Name: pattern(name)}
}

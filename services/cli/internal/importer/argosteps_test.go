package importer

import (
	"context"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func TestEachStepForArgoCDComesBeforeWhatItProtects(t *testing.T) {
	// The Application root makes the ApplicationSet teams, that makes team, and team makes shop.
	named := func(name string, makes ...argoResource) *application {
		app := &application{Metadata: metav1.ObjectMeta{Namespace: "argo", Name: name}}
		app.Status.Resources = makes
		return app
	}
	root := named("root", argoResource{Group: argoGroup, Kind: "ApplicationSet", Namespace: "argo", Name: "teams"})
	team, shop := named("team", argoResource{Group: argoGroup, Kind: "Application", Namespace: "argo", Name: "shop"}), named("shop")
	team.Metadata.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "teams"}}
	makers, err := findMakers(t.Context(), func(_ context.Context, ref kube.Ref) (*unstructured.Unstructured, error) {
		set := &unstructured.Unstructured{}
		set.SetName(ref.Name)
		return set, nil
	}, []*application{shop}, []*application{shop, team, root})
	if err != nil {
		t.Fatal(err)
	}
	steps := strings.Join(argoSteps([]*application{shop}, makers, nil), "\n")
	rest, found := steps, false
	for _, next := range []string{"io/root ", "io/teams ", "io/team ", "io/shop ", "shop is not safe to remove", "from Git", " delete applications"} {
		if _, rest, found = strings.Cut(rest, next); !found {
			t.Fatalf("%q is missing, or comes too early:\n%s", next, steps)
		}
	}
}

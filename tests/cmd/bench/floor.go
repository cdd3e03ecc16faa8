package main

import (
	"context"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// floor writes objects that are already rendered, and only those that differ from the last time.
type floor struct {
	client      *kube.Client
	served      *kube.Served
	deployments *tracker
	posted      map[kube.Ref]map[string]any
}

func (f *floor) start(ctx context.Context, a *arena, _ []*chart) error {
	config, err := kube.LoadConfig(a.plane.AuditedKubeconfig)
	if err != nil {
		return err
	}
	if f.client, err = kube.NewClient(config, "floor"); err != nil {
		return err
	}
	if f.served, err = f.client.APIs.Since(ctx, time.Now()); err != nil {
		return err
	}
	typed, err := kubernetes.NewForConfig(a.plane.Client.Config)
	if err != nil {
		return err
	}
	f.posted = map[kube.Ref]map[string]any{}
	f.deployments, err = track(ctx, appsinformers.NewDeploymentInformer(typed, "", 0, nil), func(d *appsv1.Deployment) bool {
		s, want := d.Status, *d.Spec.Replicas
		return s.ObservedGeneration == d.Generation && s.Replicas == want && s.UpdatedReplicas == want && s.AvailableReplicas == want
	})
	return err
}

func render(r release, kubeVersion version.Info, apis []string) (*helm.Release, []*unstructured.Unstructured, error) {
	loaded, err := helm.Load(r.chart.archive)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := helm.Render(context.Background(), helm.Request{
		Chart: loaded, Release: api.ReleaseReference{Name: r.name, Namespace: r.namespace}, Revision: 1, Install: true,
		Values: r.values(), KubeVersion: kubeVersion, APIs: apis,
	})
	if err != nil {
		return nil, nil, err
	}
	objects, err := kube.Decode(rendered.Release.Manifest())
	return rendered.Release, append(rendered.CRDs, objects...), err
}

type write func() (*unstructured.Unstructured, error)

func (f *floor) prepare(ctx context.Context, releases []release) (func() error, error) {
	writes := make([][]write, len(releases))
	for i, r := range releases {
		var err error
		if writes[i], err = f.writesOf(ctx, r); err != nil {
			return nil, err
		}
	}
	return func() error {
		deployments := make([][]metav1.Object, len(writes))
		err := each(len(writes), func(i int) error {
			for _, write := range writes[i] {
				written, err := write()
				if err != nil {
					return err
				}
				if written.GetKind() == "Deployment" {
					deployments[i] = append(deployments[i], written)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return f.deployments.await(ctx, slices.Concat(deployments...))
	}, nil
}

func (f *floor) writesOf(ctx context.Context, r release) ([]write, error) {
	_, objects, err := render(r, f.served.Version, f.served.Names)
	if err != nil {
		return nil, err
	}
	var writes []write
	for _, obj := range objects {
		obj.SetNamespace(r.namespace)
		ref := kube.RefOf(obj)
		resource, err := f.client.For(ctx, ref)
		if err != nil {
			return nil, err
		}
		patch, err := obj.MarshalJSON()
		if err != nil {
			return nil, err
		}
		switch last := f.posted[ref]; {
		case last == nil:
			writes = append(writes, func() (*unstructured.Unstructured, error) { return resource.Create(ctx, obj, metav1.CreateOptions{}) })
		case !reflect.DeepEqual(last, obj.Object):
			writes = append(writes, func() (*unstructured.Unstructured, error) {
				return resource.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			})
		}
		f.posted[ref] = obj.Object
	}
	return writes, nil
}

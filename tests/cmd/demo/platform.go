package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

var shop = metav1.ObjectMeta{Namespace: "shop", Name: "shop"}

// follow tells what the service configs go through, until all of them are ready.
func (d *demo) follow(ctx context.Context, start func() error, names ...string) error {
	var configs api.ShturvalServiceConfigList
	if err := d.plane.Client.List(ctx, &configs); err != nil {
		return err
	}
	last := map[string]string{}
	for _, ssc := range configs.Items {
		last[ssc.Name] = serviceconfig.Readiness(&ssc).Reason
	}
	changes, err := d.plane.Client.Watch(ctx, &configs, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: configs.ResourceVersion}})
	if err != nil {
		return err
	}
	told := make(chan struct{})
	go func() {
		defer close(told)
		for change := range changes.ResultChan() {
			ssc, ok := change.Object.(*api.ShturvalServiceConfig)
			if !ok {
				return
			}
			ready := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionReady)
			if ready != nil && worthTelling[ready.Reason] && last[ssc.Name] != ready.Reason {
				last[ssc.Name] = ready.Reason
				d.say("%-9s %s", ssc.Name, ready.Message)
			}
		}
	}()
	defer func() { changes.Stop(); <-told }()
	if err := start(); err != nil {
		return err
	}
	return d.await(ctx, func() error {
		for _, name := range names {
			if _, err := d.plane.Done(ctx, name); err != nil {
				return err
			}
		}
		return nil
	})
}

var worthTelling = map[string]bool{
	api.ReasonWaitingInstallDependency: true, api.ReasonInstalling: true, api.ReasonUpgrading: true, api.ReasonReady: true,
}

func (d *demo) install(ctx context.Context) error {
	for name, version := range map[string]string{"database": "16.2.0", "cache": "7.4.1", "shop": "1.3.0"} {
		chart := chartserver.App.With(version, nil)
		chart.Name = name
		d.repo.Publish(chart)
	}
	return d.follow(ctx, func() error { return d.commitExample(ctx, "Add the database, the cache and the shop", "platform.yaml") }, "database", "cache", "shop")
}

func (d *demo) patch(ctx context.Context) error {
	if err := d.follow(ctx, func() error { return d.commitExample(ctx, "Start the sale", "patch.yaml") }, "shop"); err != nil {
		return err
	}
	deployment, config := &appsv1.Deployment{ObjectMeta: shop}, &corev1.ConfigMap{ObjectMeta: shop}
	if err := d.read(ctx, deployment, config); err != nil {
		return err
	}
	d.say("%-9s %d Pods are ready, and say %q", "shop", deployment.Status.ReadyReplicas, config.Data["greeting"])
	return nil
}

func (d *demo) heal(ctx context.Context) error {
	deployment, service := &appsv1.Deployment{ObjectMeta: shop}, &corev1.Service{ObjectMeta: shop}
	if err := d.plane.Client.Patch(ctx, deployment, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))); err != nil {
		return err
	}
	if err := d.plane.Client.Delete(ctx, service); err != nil {
		return err
	}
	err := d.await(ctx, func() error {
		if err := d.read(ctx, deployment, service); err != nil || *deployment.Spec.Replicas > 0 {
			return err
		}
		return fmt.Errorf("the Deployment is still at 0 replicas")
	})
	if err != nil {
		return err
	}
	d.say("%-9s The Service is back, and the Deployment has %d replicas again", "shop", *deployment.Spec.Replicas)
	return d.await(ctx, func() error {
		if err := d.read(ctx, deployment); err != nil || deployment.Status.ObservedGeneration != deployment.Generation {
			return fmt.Errorf("the Deployment has not been rolled out")
		}
		_, err := d.plane.Done(ctx, "shop")
		return err
	})
}

func (d *demo) read(ctx context.Context, objects ...client.Object) error {
	for _, obj := range objects {
		if err := d.plane.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
	}
	return nil
}

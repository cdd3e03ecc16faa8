package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

func inDNS(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "dns", Name: name} }

// publishExample publishes a chart of deploy/examples.
func (d *demo) publishExample(name string) error {
	folder, chart := os.DirFS(filepath.Join(d.examples, name)), chartserver.Chart{Name: name, Version: "1.0.0", Files: chartserver.Files{}}
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		chart.Files[path] = string(content)
		return err
	})
	d.repo.Publish(chart)
	return err
}

func (d *demo) installDNS(ctx context.Context) error {
	if err := d.publishExample("cloud-control"); err != nil {
		return err
	}
	if err := d.follow(ctx, func() error { return d.commitExample(ctx, "Add DNS", "dns.yaml") }, "dns"); err != nil {
		return err
	}
	apiKey, tickets := &corev1.Secret{ObjectMeta: inDNS("auth-dns-ccsm")}, &corev1.Secret{ObjectMeta: inDNS("dnsdist-dns-stek")}
	resolvers := &discoveryv1.EndpointSlice{ObjectMeta: inDNS("resolver-dns")}
	if err := d.await(ctx, func() error { return d.read(ctx, apiKey, tickets, resolvers) }); err != nil {
		return err
	}
	d.say("%-9s Secret %s has a generated API key of %d characters", "dns", apiKey.Name, len(apiKey.Data["api_key"]))
	d.say("%-9s Secret %s has %d bytes of ticket keys for dnsdist", "dns", tickets.Name, len(tickets.Data["stek.keys"]))
	d.say("%-9s EndpointSlice %s lists %d resolvers", "dns", resolvers.Name, len(resolvers.Endpoints))
	return nil
}

func (d *demo) failOver(ctx context.Context) error {
	old, err := d.primary(ctx, "")
	if err != nil {
		return err
	}
	unready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
	if err := d.plane.Client.Status().Patch(ctx, old, unready); err != nil {
		return err
	}
	next, err := d.primary(ctx, old.Name)
	if err != nil {
		return err
	}
	d.say("%-9s The API's traffic moved from %s to %s", "dns", old.Name, next.Name)

	before, after := &corev1.Secret{ObjectMeta: inDNS("auth-dns-ccsm")}, &corev1.Secret{ObjectMeta: inDNS("auth-dns-ccsm")}
	if err := errors.Join(d.read(ctx, before), d.plane.Client.Delete(ctx, before), d.plane.Client.Delete(ctx, old)); err != nil {
		return err
	}
	if err := d.await(ctx, func() error { return d.read(ctx, after) }); err != nil {
		return err
	}
	if !slices.Equal(before.Data["api_key"], after.Data["api_key"]) {
		return errors.New("the API key has changed")
	}
	d.say("%-9s The Secret is back, with the same API key", "dns")
	return d.await(ctx, func() error {
		_, err := d.plane.Done(ctx, "dns")
		return err
	})
}

// primary waits for a primary of another name.
func (d *demo) primary(ctx context.Context, not string) (*corev1.Pod, error) {
	var pods corev1.PodList
	err := d.await(ctx, func() error {
		err := d.plane.Client.List(ctx, &pods, client.InNamespace("dns"), client.MatchingLabels{primary.LabelPrimary: "true"})
		if err == nil && (len(pods.Items) != 1 || pods.Items[0].Name == not) {
			return errors.New("there is no new primary")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pods.Items[0], nil
}

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// startGit serves an empty repository, and has the Source "platform" follow it.
func (d *demo) startGit(ctx context.Context) (stop func(), err error) {
	server, err := gitserver.Start(filepath.Join(d.plane.Dir, "git"))
	if err != nil {
		return nil, err
	}
	if d.git, err = server.NewRepo("platform"); err == nil {
		_, err = d.git.Commit("Start the platform's repository", nil)
	}
	if err == nil {
		err = d.plane.Apply(ctx, fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: platform}, spec: {url: %q, interval: 1s}}`, d.git.URL))
	}
	if err != nil {
		server.Close()
	}
	return server.Close, err
}

// example is a file of deploy/examples/platform, with the demo's own chart repository in it.
func (d *demo) example(name string) (string, error) {
	manifest, err := os.ReadFile(filepath.Join(d.examples, "platform", name))
	return strings.ReplaceAll(string(manifest), "https://charts.example.com", d.repo.URL), err
}

func (d *demo) commitExample(ctx context.Context, message, name string) error {
	text, err := d.example(name)
	if err != nil {
		return err
	}
	return d.commit(ctx, message, map[string]string{name: text})
}

// commit pushes files, and returns when wheelhouse has applied them. An empty text deletes one.
func (d *demo) commit(ctx context.Context, message string, files map[string]string) error {
	head, err := d.git.Commit(message, files)
	if err != nil {
		return err
	}
	d.say("%-9s Pushed %s %q", "git", serviceconfig.ShortCommit(head), message)
	return d.await(ctx, func() error {
		src, err := kube.Lookup[v1alpha1.Source](ctx, d.plane.Client, "", "platform")
		if err == nil && (src == nil || src.Status.AppliedCommit != head) {
			err = fmt.Errorf("the commit %s is not applied; see wheelhouse why source/platform", head)
		}
		return err
	})
}

// mistake pushes a commit that is refused whole, and takes it back.
func (d *demo) mistake(ctx context.Context) error {
	good, err := d.example("patch.yaml")
	if err != nil {
		return err
	}
	head, err := d.git.Commit("Scale the shop", map[string]string{"patch.yaml": strings.Replace(good, "customvalues", "customvalue", 1)})
	if err != nil {
		return err
	}
	if err := d.wheelhouse(ctx, 1, "wait source/platform --commit "+serviceconfig.ShortCommit(head)); err != nil {
		return err
	}
	fmt.Println()
	return d.commit(ctx, "Revert the typing error", map[string]string{"patch.yaml": good})
}

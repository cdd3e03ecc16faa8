package main

import (
	"context"
	"fmt"

	"github.com/wheelhouse-operator/wheelhouse/tests/showcase"
)

// servePage adds a platform with something to find, and prints the URL of its web page. Both end with the cluster.
func (d *demo) servePage(ctx context.Context) error {
	fmt.Println("\nAdding more releases, and some trouble for you to find on the web page.")
	if _, err := showcase.Build(ctx, d.plane, d.repo); err != nil {
		return err
	}
	_, url, err := d.plane.StartUI(ctx)
	if err == nil {
		fmt.Printf("\n  %s\n", url)
	}
	return err
}

// Package review renders OpenVox Configs from manifest files, so that a change
// can be read before it reaches a cluster.
package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Request says what to render, and stands in for what only a cluster knows.
type Request struct {
	// Namespace is that of objects that name none.
	Namespace string
	// DatabaseURLs holds a status.url by the name of its Database.
	DatabaseURLs map[string]string
	// Server names a Server in the files. Its image and code override those of
	// its Config.
	Server string
	// Image overrides the image of every Config, and that of Server.
	Image               v1alpha1.ImageSpec
	ShowSecrets         bool
	AllowMissingSecrets bool
}

// Result is one rendered Config.
type Result struct {
	Namespace, Name string
	// Paused says that a cluster would leave the outputs as they are.
	Paused  bool
	Outputs []openvox.Output
	// Unneeded lists what a cluster would delete, if the Config owned it.
	Unneeded []openvox.Ref
	Pod      openvox.Pod
}

// Render renders every Config among objects, in their order. If any is
// refused, the error has a line for each problem and there is no result.
func Render(ctx context.Context, objects []manifestfile.Object, req Request) ([]Result, error) {
	files, err := newFileSet(objects, req.Namespace)
	if err != nil {
		return nil, err
	}
	if err := files.publish(req.DatabaseURLs); err != nil {
		return nil, err
	}
	configs := files.ofKind(v1alpha1.KindConfig)
	if len(configs) == 0 {
		return nil, fmt.Errorf("the files hold no Config of %s; add its file with -f", v1alpha1.GroupVersion)
	}
	if req.Server != "" && !slices.ContainsFunc(configs, func(c *unstructured.Unstructured) bool { return files.serverOf(c, req.Server) != nil }) {
		return nil, fmt.Errorf("--server: the files hold no Server %q whose configRef names one of their Configs", req.Server)
	}

	var (
		results  []Result
		failures []error
		shown    = map[key]bool{}
	)
	for _, config := range configs {
		result, err := files.render(ctx, config, req)
		if err != nil {
			failures = append(failures, files.explain(config.GetNamespace(), err))
			continue
		}
		// Configs with one CA share its policy Secret, which is shown with the first.
		result.Outputs = slices.DeleteFunc(result.Outputs, func(out openvox.Output) bool { return shown[key{result.Namespace, out.Ref}] })
		for _, out := range result.Outputs {
			shown[key{result.Namespace, out.Ref}] = true
		}
		results = append(results, result)
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	for i, result := range results {
		results[i].Unneeded = slices.DeleteFunc(result.Unneeded, func(ref openvox.Ref) bool {
			return shown[key{result.Namespace, ref}]
		})
	}
	return results, nil
}

func (s *fileSet) render(ctx context.Context, config *unstructured.Unstructured, req Request) (Result, error) {
	inputs, err := openvox.Gather(ctx, s, config)
	if err != nil {
		return Result{}, err
	}
	rendered, err := openvox.Render(inputs, openvox.Options{
		HideSecrets:         !req.ShowSecrets,
		AllowMissingSecrets: req.AllowMissingSecrets,
		RefuseUnknownFields: true,
	})
	if err != nil {
		return Result{}, err
	}
	pod, err := rendered.Pod(s.serverOf(config, req.Server), req.Image)
	return Result{
		Namespace: config.GetNamespace(),
		Name:      config.GetName(),
		Paused:    config.GetAnnotations()[v1alpha1.PausedAnnotation] == "true",
		Outputs:   rendered.Outputs,
		Unneeded:  openvox.Writes(config),
		Pod:       pod,
	}, err
}

// serverOf returns the named Server if it belongs to config, or else nil.
func (s *fileSet) serverOf(config *unstructured.Unstructured, name string) *unstructured.Unstructured {
	server, ok := s.byKey[key{config.GetNamespace(), openvox.Ref{Kind: openvox.KindServer, Name: name}}]
	if !ok {
		return nil
	}
	if ref, _, _ := unstructured.NestedString(server.Object, "spec", "configRef"); ref != config.GetName() {
		return nil
	}
	return server.Unstructured
}

// publish does for Databases what their controller would.
func (s *fileSet) publish(urls map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		found := false
		for _, database := range s.ofKind(v1alpha1.KindDatabase) {
			if database.GetName() == name {
				database.Object["status"], found = map[string]any{"url": urls[name]}, true
			}
		}
		if !found {
			return fmt.Errorf("--database-url: the files hold no Database %q; add its file with -f", name)
		}
	}
	return nil
}

// explain adds to each problem its file, and the way out that flags offer.
func (s *fileSet) explain(namespace string, err error) error {
	var refusal *openvox.Refusal
	if !errors.As(err, &refusal) {
		return err
	}
	var lines []error
	for _, p := range refusal.Problems {
		hint := ""
		switch other := s.namespaceOf(p.Missing); {
		case p.Reason == v1alpha1.ReasonDatabaseNotReady:
			hint = " (here, give --database-url NAME=https://HOST:PORT)"
		case other != "":
			hint = fmt.Sprintf(" (there is one in namespace %q; -n sets that of objects that name none)", other)
		case p.Missing.Kind == openvox.KindSecret:
			hint = " (here, add its file with -f, or give --allow-missing-secrets)"
		case p.Missing.Kind != "":
			hint = " (here, add its file with -f)"
		}
		lines = append(lines, fmt.Errorf("%s: %s%s", s.source(namespace, p.Object), p, hint))
	}
	return errors.Join(lines...)
}

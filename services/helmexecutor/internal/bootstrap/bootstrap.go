// Package bootstrap installs wheelhouse's own charts, which are compiled in.
//
// It makes ordinary Helm releases, with no service config. Both charts are
// rendered and dry-run before either is written.
package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/charts"
	"github.com/wheelhouse-operator/wheelhouse/internal/changelog"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// Each release has the name of its chart.
const (
	crdChart      = "shturval-services-crds"
	servicesChart = "shturval-services"

	// These are the Helm CLI's history, and the default of --pending-timeout.
	maxHistory     = 10
	pendingTimeout = 5 * time.Minute
)

// Request says what to install.
type Request struct {
	Namespace string
	// Version, if set, replaces that of both charts.
	Version string
	// CRDValues and Values lie over those that each release has. ResetValues drops those under Values.
	CRDValues, Values map[string]any
	ResetValues       bool
	CRDsOnly          bool
	TakeOwnership     bool
	// Timeout bounds each release's wait for health. Zero does not wait.
	Timeout time.Duration
	// Say reports a step.
	Say func(format string, args ...any)
}

// step is one release on its way to its next revision.
type step struct {
	name      string
	given     map[string]any
	release   *release.Release
	revision  release.Revision
	operation *release.Operation
}

// Install carries a request out.
func Install(ctx context.Context, c *kube.Client, r Request) error {
	steps := []*step{{name: crdChart, given: r.CRDValues}}
	if !r.CRDsOnly {
		steps = append(steps, &step{name: servicesChart, given: r.Values})
	}
	for _, phase := range []func(*step, context.Context, *kube.Client, Request) error{(*step).open, (*step).render, (*step).check, (*step).run, (*step).await} {
		for _, s := range steps {
			if err := phase(s, ctx, c, r); err != nil {
				return fmt.Errorf("release %s/%s: %w", r.Namespace, s.name, err)
			}
		}
	}
	return nil
}

// open reads the release's history, and makes sure that nobody else is in charge of it.
func (s *step) open(ctx context.Context, c *kube.Client, r Request) (err error) {
	ref, target := api.ReleaseReference{Name: s.name, Namespace: r.Namespace}, c.AsTarget()
	rel := &release.Release{
		Store:   storage.Store{Target: target, Release: ref, PendingTimeout: pendingTimeout},
		Applier: &apply.Applier{Target: target, Release: ref, TakeOwnership: r.TakeOwnership},
		Options: serviceconfig.Options{MaxHistory: maxHistory, Timeout: r.Timeout},
	}
	s.release = rel
	if err := refuseManaged(ctx, c, ref); err != nil {
		return err
	}
	if rel.History, err = rel.Store.History(ctx); err != nil {
		return err
	}
	if last := rel.History.Last(); last != nil && last.Busy() {
		if left := rel.Store.DeadIn(last, kube.Now()); left > 0 {
			return fmt.Errorf("revision %d is %s; if whoever began it has stopped, try again in %s", last.Revision, last.Status, left.Round(time.Second))
		}
		return rel.Recover(ctx)
	}
	return nil
}

func (s *step) render(ctx context.Context, c *kube.Client, r Request) error {
	folder, err := fs.Sub(charts.Files(), s.name)
	if err != nil {
		return err
	}
	request := helm.Request{Release: s.release.Store.Release, Revision: s.release.Next(), Install: s.release.History.NeedsInstall()}
	if request.Chart, err = helm.LoadFS(folder, r.Version); err != nil {
		return err
	}
	if request.Values, request.HelmVersion, err = s.earlier(ctx); err != nil {
		return err
	}
	if r.ResetValues && s.name == servicesChart {
		clear(request.Values)
	}
	values.Overlay(request.Values, s.given)
	served, err := c.APIs.Since(ctx, time.Time{})
	if err != nil {
		return err
	}
	request.KubeVersion, request.APIs = served.Version, served.Names
	rendered, err := helm.Render(ctx, request)
	if err != nil {
		return err
	}
	s.revision = release.Revision{Verb: release.Upgrade, Content: rendered.Release, Description: "Upgrade complete"}
	if request.Install {
		s.revision.Verb, s.revision.Description = release.Install, "Install complete"
	}
	return refuseOlderCRDs(ctx, c, rendered.Release.Manifest())
}

// earlier returns the values and the Helm of the revision that runs, or else of the last attempt.
func (s *step) earlier(ctx context.Context) (map[string]any, api.HelmVersion, error) {
	history := s.release.History
	record := cmp.Or(history.Deployed(), history.Live().Last())
	if record == nil {
		return map[string]any{}, api.Helm3, nil
	}
	stored, err := s.release.Load(ctx, record)
	if err != nil {
		return nil, 0, err
	}
	given, err := stored.GivenValues()
	return given, stored.HelmVersion(), err
}

func (s *step) check(ctx context.Context, c *kube.Client, r Request) (err error) {
	// The server dry-runs nothing in a namespace that does not exist.
	if err := client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}})); err != nil {
		return err
	}
	s.operation, err = s.release.Prepare(ctx, s.revision)
	if owned, ok := errors.AsType[*apply.OwnedError](err); ok {
		return fmt.Errorf("%s exists, and its Helm release is %s; pass --take-ownership to adopt it", owned.Object, cmp.Or(owned.By, "none"))
	}
	return err
}

func (s *step) run(ctx context.Context, _ *kube.Client, r Request) error {
	if err := s.operation.Run(ctx, unsupervised{}, changelog.Log{}); err != nil {
		return err
	}
	record := s.operation.Record
	r.Say("Deployed %s %s as revision %d in %s", s.name, record.Metadata.Version, record.Revision, r.Namespace)
	for _, warning := range s.operation.Warnings(ctx, nil) {
		r.Say("Warning: %s: %s", warning.Object, warning.Message)
	}
	return s.release.PruneHistory(ctx, 0)
}

func (s *step) await(ctx context.Context, _ *kube.Client, r Request) error {
	if r.Timeout == 0 {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	for _, ref := range s.operation.Objects {
		if err := s.release.Applier.AwaitHealthy(waiting, ref); err != nil {
			return fmt.Errorf("it is deployed, but %w; see `wheelhouse doctor`", err)
		}
	}
	r.Say("%s is ready", s.name)
	return nil
}

// unsupervised lets an operation run to its end. These charts have no hooks, so that takes a moment.
type unsupervised struct{}

func (unsupervised) Check(context.Context, release.Stage) *release.StoppedError { return nil }
func (unsupervised) Waiting(context.Context, string, []kube.Ref)                {}
func (unsupervised) Watch(ctx context.Context, _ release.Stage) *release.StoppedError {
	<-ctx.Done()
	return nil
}

package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// resyncEndsAfter is how long without a request counts as the end of a resync.
// It is longer than the watcher waits for its first lists.
const resyncEndsAfter = 6 * time.Second

// playRestart starts a new process with an empty chart cache, and edits a release as soon as that is ready.
//
// Wheelhouse may check a release from its watches, which no request shows. So
// some releases are edited by hand while it is down, and it cannot know which.
// All count as checked when those are repaired and its requests have ended.
func playRestart(ctx context.Context, a *arena, w *wheelhouse, releases []release) error {
	if err := w.running.Stop(); err != nil {
		return err
	}
	edited, meddled := releases[0], sample(releases[1:], a.sized(10))
	if err := each(len(meddled), func(i int) error { return a.plane.Client.Patch(ctx, configOf(meddled[i]), meddling) }); err != nil {
		return err
	}
	began, downloads, cpu := time.Now(), a.repo.Requests(".tgz"), a.meter.cpu()
	if err := w.launch(ctx, a); err != nil {
		return err
	}
	// The edit brings a version of its own, so that its download can be told from any other.
	edited.chart, edited.tag = nextApp, "v2"
	edit, err := w.prepare(ctx, []release{edited})
	if err != nil {
		return err
	}
	spent, err := a.measure(ctx, restart1000, edit)
	if err != nil {
		return err
	}
	left := a.awaitRepairs(ctx, meddled)
	if err := errors.Join(ctx.Err(), a.awaitQuiet(ctx, resyncEndsAfter)); err != nil {
		return err
	}
	spent.cpu, spent.requests = a.meter.cpu()-cpu, a.requestsSince(began)
	a.record(restart1000, spent)

	changed := slices.Concat(meddled, []release{edited})
	var reads, writes float64
	var repaired time.Time
	for _, r := range spent.requests {
		ofChanged := func(c release) bool {
			return r.Object.Name == c.name || strings.Contains(r.Object.Name, "."+c.name+".")
		}
		// A dry run reads an object too.
		if r.Verb == "get" || r.Verb == "list" || r.DryRun() {
			reads++
		} else if r.Write() && !slices.ContainsFunc(changed, ofChanged) {
			writes++
		} else if r.Write() && r.Object.Resource == "configmaps" && slices.ContainsFunc(meddled, ofChanged) {
			repaired = r.Ended
		}
	}
	a.note(restart1000, readsEach, reads/float64(len(releases)))
	a.note(restart1000, otherWrites, writes)
	a.note(restart1000, otherDownloads, float64(a.repo.Requests(".tgz")-downloads-a.repo.Requests(nextApp.version+".tgz")))
	a.note(restart1000, unrepaired, float64(left))
	if left > 0 {
		return errors.New("an edit that was made while wheelhouse was down has not been repaired")
	}
	a.note(restart1000, secondsToRepair, repaired.Sub(began).Seconds())
	a.note(restart1000, secondsOfWork, spent.requests[len(spent.requests)-1].Ended.Sub(began).Seconds())
	return nil
}

// awaitRepairs returns how many of the releases' ConfigMaps still have an edit after a minute.
func (a *arena) awaitRepairs(ctx context.Context, meddled []release) int {
	left := slices.Clone(meddled)
	_ = cluster.Eventually(ctx, time.Minute, func() error { // the count says how it ended
		left = slices.DeleteFunc(left, func(r release) bool {
			config := configOf(r)
			return a.plane.Client.Get(ctx, client.ObjectKeyFromObject(config), config) == nil && config.Data["greeting"] == "hello"
		})
		if len(left) > 0 {
			return errors.New("some are not repaired")
		}
		return nil
	})
	return len(left)
}

package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const idleFor = 20 * time.Second

// playThousand installs 1,000 releases. Wheelhouse then rests, and is restarted.
func playThousand(ctx context.Context, a *arena) error {
	if err := a.enter(ctx, app, nextApp); err != nil {
		return err
	}
	releases := a.apps("app", 1000, "v1")
	if err := a.race(ctx, install1000, releases); err != nil {
		return err
	}
	w, ours := a.contender.(*wheelhouse)
	if !ours {
		return nil
	}
	idle, err := a.measure(ctx, idle1000, func() error { return sleep(ctx, idleFor) })
	if err != nil {
		return err
	}
	a.note(idle1000, percentOfCore, 100*idle.cpu.Seconds()/idle.wall.Seconds())
	a.note(idle1000, requests, float64(len(idle.requests)))
	return playRestart(ctx, a, w, releases[len(releases)/2])
}

// playRestart starts a new process with an empty chart cache, and edits a release as soon as that is ready.
func playRestart(ctx context.Context, a *arena, w *wheelhouse, edited release) error {
	if err := w.running.Stop(); err != nil {
		return err
	}
	began, downloads := time.Now(), a.repo.Requests(".tgz")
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
	if err := a.awaitQuiet(ctx, 3*time.Second); err != nil {
		return err
	}
	spent.requests = a.requestsSince(began)
	a.record(restart1000, spent)
	a.note(restart1000, secondsOfWork, spent.requests[len(spent.requests)-1].Ended.Sub(began).Seconds())
	a.note(restart1000, otherDownloads, float64(a.repo.Requests(".tgz")-downloads-a.repo.Requests(nextApp.version+".tgz")))
	others := slices.DeleteFunc(spent.requests, func(r cluster.Request) bool {
		return !r.Write() || r.Object.Name == edited.name || strings.Contains(r.Object.Name, "."+edited.name+".")
	})
	a.note(restart1000, otherWrites, float64(len(others)))
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

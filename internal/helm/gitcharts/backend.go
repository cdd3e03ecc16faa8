package gitcharts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

const (
	// leastBetweenMisses bounds the listings for a chart or a version that is not there.
	leastBetweenMisses = 5 * time.Second
	// refusedFor is how long a commit that is too large, unsigned or without the path is not fetched again.
	refusedFor = 10 * time.Minute
)

// backend implements chartrepo.Backend.
type backend struct {
	Settings
	dependencies Dependencies
	refreshes    chartrepo.Refreshes
	// refused belongs to the refresh that is running.
	refused refusal

	mu     sync.Mutex
	state  chartrepo.State
	commit *commit
}

type refusal struct {
	commit string
	until  time.Time
	err    error
}

func (b *backend) State() chartrepo.State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

// Refresh gives a listing that began after the call, since the caller may know of a push.
func (b *backend) Refresh(ctx context.Context) (again time.Time, err error) {
	asked := time.Now()
	// The first turn may join a listing that had begun already.
	for range 2 {
		b.refreshes.AllowAnother()
		if again, err = b.refreshes.Share(ctx, b.refresh); err != nil || !b.State().At.Before(asked) {
			break
		}
	}
	return again, err
}

func (b *backend) refresh(ctx context.Context) error {
	began := time.Now()
	revision, err := b.Remote.Resolve(ctx)
	if err != nil {
		return err
	}
	var next *commit
	if revision.ID != b.State().Revision {
		if revision.ID == b.refused.commit && began.Before(b.refused.until) {
			return b.refused.err
		}
		if next, err = fetchCommit(ctx, b.Settings, revision); err != nil {
			if wouldFailAgain(err, time.Since(began), b.Remote.Limits) {
				b.refused = refusal{revision.ID, began.Add(refusedFor), err}
			}
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if next != nil {
		if b.commit != nil {
			go b.commit.close()
		}
		b.commit = next
	}
	b.state = chartrepo.State{At: began, Revision: b.commit.Commit.ID, Charts: len(b.commit.folders)}
	return nil
}

// wouldFailAgain reports whether a fetch has failed for what the commit holds. One that ran out of time may have met a bad moment.
func wouldFailAgain(err error, took time.Duration, limits checkout.Limits) bool {
	failure, ok := errors.AsType[*checkout.Error](err)
	return took < cmp.Or(limits.Timeout, checkout.DefaultLimits.Timeout) &&
		(!ok || slices.Contains([]string{checkout.LimitExceeded, checkout.VerificationFailed, checkout.InvalidPath}, failure.Reason))
}

// use returns the last good commit, and when the remote last had it. The caller ends its use with readers.Done.
func (b *backend) use() (*commit, time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.commit.readers.Add(1)
	return b.commit, b.state.At
}

func (b *backend) Resolve(ctx context.Context, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, error) {
	if at := b.State().At; at.IsZero() || at.Before(since) {
		again, err := b.Refresh(ctx)
		if err != nil {
			return chartrepo.ResolvedChart{}, err
		}
		if b.State().At.Before(since) {
			return chartrepo.ResolvedChart{}, &chartrepo.LaterError{Cause: chartrepo.ErrSlow, At: again}
		}
	}
	chart, err := b.lookUp(ctx, q, since)
	if _, missing := errors.AsType[*chartrepo.NotOfferedError](err); missing && time.Since(b.State().At) > leastBetweenMisses {
		// If the remote does not answer, the last good commit stands, and so does its error.
		if _, failed := b.Refresh(ctx); failed == nil {
			return b.lookUp(ctx, q, since)
		}
	}
	return chart, err
}

// lookUp ignores the version that is installed, since a reverted commit must take the release back.
func (b *backend) lookUp(ctx context.Context, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, error) {
	c, at := b.use()
	defer c.readers.Done()
	if q.Digest != "" {
		return chartrepo.ResolvedChart{}, &folderError{cause: errors.New("a chart in Git has no digest to pin; remove it, and set spec.git.ref.commit of the repository")}
	}
	p, err := c.describe(ctx, q.Chart, b.dependencies, since, b.Interval)
	if err != nil {
		return chartrepo.ResolvedChart{}, err
	}
	if !allows(q.Version, p.version) {
		return chartrepo.ResolvedChart{}, &folderError{cause: chartrepo.NotOffered(
			"the chart %s is version %s at %s, which does not match %q; correct spec.version, or leave it out to follow Git", q.Chart, p.version, c, q.Version)}
	}
	if !p.dependenciesAt.IsZero() && p.dependenciesAt.Before(at) {
		at = p.dependenciesAt
	}
	return chartrepo.ResolvedChart{Version: p.version, Source: p.source, KnownAt: at}, nil
}

// allows takes any version for an empty range, also a pre-release, since a folder has only one.
func allows(versions, version string) bool {
	versions = strings.TrimSpace(versions)
	allowed, badRange := semver.NewConstraint(versions)
	v, badVersion := semver.NewVersion(version)
	return versions == "" || versions == version || cmp.Or(badRange, badVersion) == nil && allowed.Check(v)
}

// PollEvery is zero unless a dependency can move without a commit.
func (b *backend) PollEvery(q chartrepo.Query) time.Duration {
	b.mu.Lock()
	c := b.commit
	b.mu.Unlock()
	if c != nil && c.floats(q.Chart) {
		return b.Interval
	}
	return 0
}

// Download packs the folder again, so that no archive is kept in memory.
func (b *backend) Download(ctx context.Context, chart chartrepo.ResolvedChart, save chartrepo.SaveFunc) error {
	c, _ := b.use()
	defer c.readers.Done()
	name, _, _ := strings.Cut(strings.TrimPrefix(chart.Source, sourcePrefix), ":")
	p, archive, err := c.pack(ctx, name, b.dependencies, time.Time{})
	if err != nil {
		return err
	}
	if p.source != chart.Source {
		c.forget(name)
		return fmt.Errorf("the chart has just changed: %w", chartrepo.ErrSlow)
	}
	return save(bytes.NewReader(archive), "")
}

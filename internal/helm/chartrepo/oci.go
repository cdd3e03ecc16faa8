package chartrepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const maxTags = 100000

// ociBackend is a registry, which has no index and is asked chart by chart.
type ociBackend struct {
	base     *url.URL
	interval time.Duration
	hasLogin bool
	registry registryClient
	flights  flights

	mu        sync.Mutex
	state     State
	tags      map[string]learnt[[]string]      // by chart
	manifests map[string]learnt[ResolvedChart] // by reference
}

// learnt is an answer, and when it was asked for.
type learnt[T any] struct {
	value T
	at    time.Time
}

func newOCIBackend(base *url.URL, source Source) (Backend, *http.Client, error) {
	home := &url.URL{Scheme: "https", Host: registryHost(base.Host)}
	if source.PlainHTTP {
		home = &url.URL{Scheme: "http", Host: base.Host}
	}
	t, err := newTransport(home, source)
	if err != nil {
		return nil, nil, err
	}
	client := &http.Client{Transport: t}
	registry := newRegistryClient(client, source.PlainHTTP)
	login := auth.Credential{Username: source.Username, Password: source.Password, RefreshToken: source.IdentityToken, AccessToken: source.RegistryToken}
	registry.auth.Credential = auth.StaticCredential(base.Host, login)
	return &ociBackend{
		base: base, interval: source.Interval, hasLogin: login != auth.EmptyCredential, registry: registry,
		tags: map[string]learnt[[]string]{}, manifests: map[string]learnt[ResolvedChart]{},
	}, client, nil
}

func (b *ociBackend) State() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

func (b *ociBackend) PollEvery(q Query) time.Duration {
	if q.Exact() {
		return 0
	}
	return b.interval
}

func (b *ociBackend) Refresh(ctx context.Context) (again time.Time, err error) {
	return b.flights.share(ctx, "ping", b.ping)
}

func (b *ociBackend) Download(ctx context.Context, chart ResolvedChart, save SaveFunc) error {
	return explain(chart.location, b.registry.pull(ctx, chart, save))
}

func hasStatus(err error, codes ...int) bool {
	var response *errcode.ErrorResponse
	return errors.As(err, &response) && slices.Contains(codes, response.StatusCode)
}

func (b *ociBackend) ping(ctx context.Context) error {
	began := time.Now()
	err := b.registry.ping(ctx, b.base.Host)
	// Public registries give an anonymous caller a token only for a named chart.
	refused := hasStatus(err, http.StatusUnauthorized, http.StatusForbidden)
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		err = refusal(http.StatusUnauthorized)
	}
	if err != nil && (!refused || b.hasLogin) {
		return explain(Public(b.base), err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state = State{At: began}
	return nil
}

// recall returns what is known under a key, and asks again if that is older than since.
func recall[T any](ctx context.Context, b *ociBackend, known map[string]learnt[T], key string, since time.Time, ask func(context.Context) (T, error)) (learnt[T], time.Time, error) {
	read := func() learnt[T] {
		b.mu.Lock()
		defer b.mu.Unlock()
		return known[key]
	}
	if l := read(); !l.at.Before(since) {
		return l, time.Time{}, nil
	}
	again, err := b.flights.share(ctx, key, func(ctx context.Context) error {
		began := time.Now()
		value, err := ask(ctx)
		if err == nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			known[key] = learnt[T]{value, began}
		}
		return err
	})
	return read(), again, err
}

// Resolve lists tags only for a range, since some logins may not.
func (b *ociBackend) Resolve(ctx context.Context, q Query, since time.Time) (ResolvedChart, error) {
	address := Public(b.base) + "/" + q.Chart
	repository, err := b.registry.repository(address)
	if err != nil {
		return ResolvedChart{}, explain(address, err)
	}
	recent := time.Now().Add(-b.interval)
	if since.After(recent) {
		recent = since
	}
	version := strings.TrimSpace(q.Version)
	if !q.Exact() {
		if version, err = b.chooseTag(ctx, repository, address, q, recent); err != nil {
			return ResolvedChart{}, err
		}
	}
	q.Version = version
	found, again, err := recall(ctx, b, b.manifests, address+":"+version+"@"+q.Digest, recent, func(ctx context.Context) (ResolvedChart, error) {
		find := findTagged
		if q.Digest != "" {
			find = findPinned
		}
		chart, err := find(ctx, repository, q)
		chart.location = address + "@" + chart.Source
		return chart, explain(address, err)
	})
	if err == nil && found.at.Before(since) {
		err = &LaterError{ErrSlow, again}
	}
	found.value.KnownAt = found.at
	return found.value, err
}

// listTags returns the call that lists those tags of a chart that are versions.
func listTags(repository *remote.Repository, address string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (versions []string, _ error) {
		listed := 0
		err := repository.Tags(ctx, "", func(page []string) error {
			for _, tag := range page {
				version := strings.ReplaceAll(tag, "_", "+")
				if _, err := semver.NewVersion(version); err == nil {
					versions = append(versions, version)
				}
			}
			if listed += len(page); listed > maxTags {
				return fmt.Errorf("the chart has more tags than the limit of %d; name an exact version", maxTags)
			}
			return nil
		})
		if hasStatus(err, http.StatusNotFound) {
			return nil, nil
		}
		return versions, explain(address, err)
	}
}

func (b *ociBackend) chooseTag(ctx context.Context, repository *remote.Repository, address string, q Query, since time.Time) (string, error) {
	var later error
	for _, since := range []time.Time{since, time.Now()} {
		tags, again, err := recall(ctx, b, b.tags, address, since, listTags(repository, address))
		if err != nil {
			return "", err
		}
		version, err := chooseAmongTags(tags.value, q)
		if err == nil {
			return version, nil
		}
		later = &LaterError{err, again}
	}
	return "", later
}

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

const (
	gitNamespace = "from-git"
	gitReleases  = 6
	commitEvery  = 2 * time.Second
)

// commits drives some releases from Git. A commit gives its number to all three
// inputs of each release that it changes, so a revision with two numbers mixes two commits.
type commits struct {
	repo   *gitserver.Repo
	random *rand.Rand
	number int
	// changedBy has the last commit that changed each release.
	changedBy [gitReleases]int
	head      string
}

func gitReleaseName(i int) string { return fmt.Sprint("g-", i) }

// gitDependency pairs the releases: each odd one depends on the one before it.
func gitDependency(i int) (int, bool) { return i - 1, i%2 == 1 }

// pushCommits starts that work. finish ends it, and waits until the Source is ready for the last commit.
func (r *run) pushCommits(seed uint64) (finish func() error) {
	ctx := r.Context()
	repo, err := r.git.NewRepo("platform")
	r.must(err)
	c := &commits{repo: repo, random: rand.New(rand.NewPCG(seed, 5))}
	r.must(c.push(true))
	r.must(r.plane.Apply(ctx, fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: platform}, spec: {url: %q, interval: 1s}}`, repo.URL)))
	stop, done := make(chan struct{}), make(chan error, 1)
	go func() {
		for tick := time.Tick(commitEvery); ; {
			select {
			case <-stop:
				done <- nil
				return
			case <-tick:
			}
			if err := c.push(false); err != nil {
				done <- err
				return
			}
		}
	}()
	return func() error {
		close(stop)
		return errors.Join(<-done, cluster.Eventually(ctx, convergeWithin, func() error { return c.arrived(ctx, r.plane.Client) }))
	}
}

// push commits a change of some releases, or of all. One commit in eight comes after a bad one.
func (c *commits) push(all bool) (err error) {
	c.number++
	files := map[string]string{"bad.yaml": ""}
	for i := range gitReleases {
		if !all && c.random.IntN(3) > 0 {
			continue
		}
		c.changedBy[i] = c.number
		name, dependency, needs := gitReleaseName(i), "", 0
		if other, has := gitDependency(i); has {
			dependency, needs = gitReleaseName(other), c.changedBy[other]
		}
		files[name+"/config.yaml"] = fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %[1]s},
spec: {chart: app, version: 1.0.0, reponame: charts, namespace: %[2]s, dependency: [%[3]s], customvalues: {spec: %[4]d, needs: %[5]d},
  valuesFrom: [{kind: Secret, name: %[1]s-values, key: count, targetPath: secret}, {kind: Secret, name: %[1]s-values, key: password, targetPath: password}]}}`,
			name, gitNamespace, dependency, c.number, needs)
		// The patch has a new name each time, so each commit also creates and deletes.
		files[name+"/patch.yaml"] = fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: %[1]s-%[2]d},
spec: {shturvalServiceConfigName: %[1]s, customvalues: {patch: %[2]d}}}`, name, c.number)
		files[name+"/secret.yaml"] = fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s-values, namespace: %s},
stringData: {count: "%[3]d", password: %s-%[3]d}}`, name, gitNamespace, c.number, planted)
	}
	if c.head != "" && c.random.IntN(8) == 0 {
		if _, err := c.repo.Commit("Make a mistake", map[string]string{"bad.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: stray}}"}); err != nil {
			return err
		}
		<-time.After(commitEvery)
	}
	c.head, err = c.repo.Commit(fmt.Sprint("Commit ", c.number), files)
	return err
}

func (c *commits) arrived(ctx context.Context, client *kube.Client) error {
	src, err := kube.Lookup[v1alpha1.Source](ctx, client, "", "platform")
	if src == nil {
		return errors.Join(err, errors.New("there is no source"))
	}
	if v := sourcesync.Readiness(src); !v.Ready || src.Status.AppliedCommit != c.head {
		return fmt.Errorf("the source is not ready for the commit %s: %s", c.head, v.Message)
	}
	for i, n := range c.changedBy {
		obj, err := client.Read(ctx, kube.CoreRef("ConfigMap", gitNamespace, gitReleaseName(i)))
		if want := (input{n, n, n}); obj == nil || parseInput((write{Unstructured: obj}).text("data", "input")) != want {
			return errors.Join(err, fmt.Errorf("the source is ready, and %s does not run %s", gitReleaseName(i), want))
		}
	}
	return nil
}

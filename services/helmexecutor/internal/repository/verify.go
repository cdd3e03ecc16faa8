package repository

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/signing"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// mostVerified bounds the charts that are remembered for one repository. Past it, all are verified anew.
const mostVerified = 4096

// verifier holds the signers that a repository trusts, and the charts that they were found to have signed.
// A change of the signers makes a new one, so every chart is then verified again.
type verifier struct {
	trust    signing.Trust
	mu       sync.Mutex
	verified map[chartID]Verified
}

type chartID struct{ name, version, source string }

// Verified is a chart with a good signature.
type Verified struct {
	Signer string
	// Version is the one in its Chart.yaml.
	Version string
	// Digest is that of the chart's content.
	Digest  string
	archive [sha256.Size]byte
}

// SecretOf names the Secret with what a repository trusts.
func (c *Catalog) SecretOf(spec *api.Verification) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(spec.SecretRef.Namespace, c.namespace), Name: spec.SecretRef.Name}
}

// verifierOf reads the Secret of a repository's spec.verify. It returns nil if there is no such field.
func (c *Catalog) verifierOf(ctx context.Context, inputs Inputs, rc *api.ShturvalRepoConfig) (*verifier, error) {
	spec := rc.Spec.Verify
	if spec == nil {
		return nil, nil
	}
	key := c.SecretOf(spec)
	secret, err := inputs.Login(ctx, key.Namespace, key.Name)
	if err != nil {
		return nil, fmt.Errorf("spec.verify.secretRef: %w", err)
	}
	if secret == nil {
		return nil, fmt.Errorf("spec.verify.secretRef: there is no Secret %s; create it, or correct the reference", key)
	}
	trust, err := signing.Parse(spec, secret.Data)
	if err != nil {
		return nil, fmt.Errorf("spec.verify, with the Secret %s: %w", key, err)
	}
	if known, _ := c.verifiers.Load(rc.Name); known != nil && known.(*verifier).trust.Digest() == trust.Digest() &&
		slices.Equal(known.(*verifier).trust.Skipped(), trust.Skipped()) {
		return known.(*verifier), nil
	}
	v := &verifier{trust: trust, verified: map[chartID]Verified{}}
	c.verifiers.Store(rc.Name, v)
	return v, nil
}

// describe ends the message of a repository's conditions. The releases are woken when that changes.
func (v *verifier) describe() string {
	if v == nil {
		return ""
	}
	text := fmt.Sprintf(". It admits only charts signed by %s; wheelhouse's checksum of these signers is %.12s", v.trust, v.trust.Digest())
	if skipped := v.trust.Skipped(); len(skipped) > 0 {
		text += ". These entries of its Secret hold no public key that can be read, and may be damaged: " + kube.JoinFirstFew(skipped, ", ")
	}
	return text
}

// Verifies reports whether the repository admits only signed charts.
func (r *Repo) Verifies() bool { return r.verifier != nil }

// Verified returns a chart that Load has verified under the present keys. It makes no request.
func (r *Repo) Verified(name string, chart chartrepo.ResolvedChart) (Verified, bool) {
	r.verifier.mu.Lock()
	defer r.verifier.mu.Unlock()
	known, ok := r.verifier.verified[chartID{name, chart.Version, chart.Source}]
	return known, ok
}

// Load downloads and reads a chart. If the repository asks for signatures, the
// very bytes that are read have been verified, wherever they came from.
func (r *Repo) Load(ctx context.Context, name string, resolved chartrepo.ResolvedChart) (_ *helm.Chart, signer string, _ error) {
	defer releaseSlotIfSlow(ctx)()
	archive, err := r.repo.Download(ctx, resolved)
	if err != nil {
		return nil, "", err
	}
	if r.FollowsGit() {
		chart, err := r.loadFolder(ctx, resolved, archive)
		return chart, "", err
	}
	if r.verifier == nil {
		chart, err := helm.Load(archive)
		return chart, "", err
	}
	known, _ := r.Verified(name, resolved)
	if known.archive != sha256.Sum256(archive) {
		if archive, known.Signer, err = r.verify(ctx, resolved, archive); err != nil {
			return nil, "", err
		}
	}
	chart, err := helm.Load(archive)
	if err == nil {
		err = signing.CheckIsChart(chart.Name, chart.Version, chartrepo.Query{Chart: name, Version: resolved.Version})
	}
	if err != nil {
		return nil, "", err
	}
	r.verifier.mu.Lock()
	defer r.verifier.mu.Unlock()
	if len(r.verifier.verified) >= mostVerified {
		clear(r.verifier.verified)
	}
	r.verifier.verified[chartID{name, resolved.Version, resolved.Source}] = Verified{known.Signer, chart.Version, chart.Digest, sha256.Sum256(archive)}
	return chart, known.Signer, nil
}

// verify returns the archive that was signed. If the given one is not, the cache may be at fault, so it is downloaded once more.
func (r *Repo) verify(ctx context.Context, resolved chartrepo.ResolvedChart, archive []byte) (_ []byte, signer string, _ error) {
	trust := r.verifier.trust
	signatures, err := r.repo.Signatures(ctx, resolved, trust.Kind())
	if err != nil {
		return nil, "", err
	}
	signer, err = trust.Verify(archive, signatures)
	if refused, ok := errors.AsType[*signing.RefusedError](err); ok && refused.OtherArchive {
		r.repo.Discard(resolved)
		if archive, err = r.repo.Download(ctx, resolved); err == nil {
			signer, err = trust.Verify(archive, signatures)
		}
	}
	return archive, kube.Printable(signer), err
}

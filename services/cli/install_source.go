package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// firstSource is the Source with which an installation starts from Git.
type firstSource struct {
	flags                     *pflag.FlagSet
	name, url, branch, secret string
	paths                     []string
}

func bindFirstSource(f *pflag.FlagSet) *firstSource {
	s := &firstSource{flags: f}
	f.StringVar(&s.url, "source", "", "the `URL` of a Git repository or an OCI artifact to run the platform from")
	f.StringArrayVar(&s.paths, "path", nil, "a `DIR`, a file or a Kustomization in it; the default is its root")
	f.StringVar(&s.branch, "branch", "", "the `BRANCH` to follow; the default is the remote's HEAD")
	f.StringVar(&s.secret, "source-secret", "", "the `NAME` of a Secret in wheelhouse's namespace with the repository's login")
	f.StringVar(&s.name, "source-name", "platform", "the `NAME` of the Source")
	return s
}

// check runs before anything is installed.
func (s *firstSource) check() error {
	if s.url == "" {
		for _, name := range []string{"path", "branch", "source-secret", "source-name"} {
			if s.flags.Changed(name) {
				return fmt.Errorf("--%s needs --source URL", name)
			}
		}
		return nil
	}
	if len(validation.IsDNS1123Label(s.name)) > 0 {
		return errors.New("--source-name may have 63 lower-case letters, digits and hyphens")
	}
	if sourcesync.PublicURL(s.url) != s.url {
		return errors.New("--source holds a login, which anyone who lists Sources would see; put it in a Secret, and name that with --source-secret")
	}
	if err := (checkout.Remote{URL: s.url, Ref: checkout.Ref{Branch: s.branch}}).Check(); err != nil {
		return fmt.Errorf("--source: %w", err)
	}
	return nil
}

// apply creates the Source, or sets the fields that flags name and leaves the others.
func (s *firstSource) apply(ctx context.Context, c *kube.Client, say func(string, ...any)) error {
	if s.url == "" {
		return nil
	}
	// With --timeout 0, the CRD may be served only in a moment.
	err := retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Steps: 100}, meta.IsNoMatchError, func() error {
		return kube.RetryOnConflict(func() error {
			src, err := kube.Lookup[v1alpha1.Source](ctx, c, "", s.name)
			if err != nil {
				return err
			}
			src = cmp.Or(src, &v1alpha1.Source{ObjectMeta: metav1.ObjectMeta{Name: s.name}})
			if src.Spec.URL = strings.TrimSpace(s.url); s.paths != nil {
				src.Spec.Paths = s.paths
			}
			if s.branch != "" {
				src.Spec.Ref = v1alpha1.SourceRef{Branch: s.branch}
			}
			if s.secret != "" {
				src.Spec.SecretRef = &api.SecretReference{Name: s.secret}
			}
			return c.Save(ctx, src)
		})
	})
	if err != nil {
		return fmt.Errorf("write the source %s: %w", s.name, err)
	}
	say("%s%s follows %s. To see it arrive, run: wheelhouse wait %[1]s%[2]s", sourcesync.Prefix, s.name, s.url)
	return nil
}

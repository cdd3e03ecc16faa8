package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/review"
)

func renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Show what a definition becomes, with no cluster",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(renderOpenVoxCommand())
	return cmd
}

func renderOpenVoxCommand() *cobra.Command {
	var (
		req                review.Request
		files, pullSecrets []string
		dir, pullPolicy    string
	)
	cmd := &cobra.Command{
		Use:   "openvox -f FILE... [-o DIR]",
		Short: "Render the OpenVox Configs in manifest files",
		Long: `Render the OpenVox Configs in manifest files, with the defaults and checks of
the config-renderer service. The files must also hold the objects that each
Config names. If any Config is refused, nothing is written.`,
		Example: `  wheelhouse render openvox -f puppet.yaml
  wheelhouse render openvox -f manifests/ --allow-missing-secrets -o rendered
  wheelhouse render openvox -f puppet.yaml --image-tag 8.13.0`,
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(files) == 0 {
				return errors.New("name the manifests with -f FILE")
			}
			objects, err := manifestfile.Read(slices.Concat(files, more), cmd.InOrStdin())
			if err != nil {
				return err
			}
			req.Namespace = cmp.Or(req.Namespace, "default")
			req.Image.PullPolicy = corev1.PullPolicy(pullPolicy)
			for _, name := range pullSecrets {
				req.Image.PullSecrets = append(req.Image.PullSecrets, corev1.LocalObjectReference{Name: name})
			}
			results, err := review.Render(cmd.Context(), objects, req)
			if err != nil {
				return err
			}
			for _, result := range results {
				if err := emitOpenVox(cmd.OutOrStdout(), result, dir); err != nil {
					return err
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&files, "filename", "f", nil, "a manifest `FILE`, a directory of them, or - for standard input")
	flags.StringVarP(&dir, "output-dir", "o", "", "write the files to `DIR`/NAMESPACE/OBJECT/ instead of printing manifests")
	flags.StringVarP(&req.Namespace, "namespace", "n", "default", "the `NAMESPACE` of objects that name none")
	flags.BoolVar(&req.ShowSecrets, "show-secrets", false, "show credentials instead of where they come from")
	flags.BoolVar(&req.AllowMissingSecrets, "allow-missing-secrets", false, "render although a Secret is not among the files")
	flags.StringToStringVar(&req.DatabaseURLs, "database-url", nil, "the status.url of a Database, as `NAME=URL`")
	flags.StringVar(&req.Server, "server", "", "resolve image and code as for the Server with this `NAME` in the files")
	flags.StringVar(&req.Image.Repository, "image-repository", "", "override the image's `REPOSITORY`, as a Server would")
	flags.StringVar(&req.Image.Tag, "image-tag", "", "override the image's `TAG`")
	flags.StringVar(&pullPolicy, "image-pull-policy", "", "override the image's pull `POLICY`")
	flags.StringSliceVar(&pullSecrets, "image-pull-secret", nil, "replace the image's pull secrets with these `NAMES`")
	cmd.MarkFlagsMutuallyExclusive("show-secrets", "allow-missing-secrets")
	return cmd
}

func emitOpenVox(out io.Writer, result review.Result, dir string) error {
	if dir == "" {
		manifests, err := result.Manifests()
		if err == nil {
			_, err = io.WriteString(out, manifests)
		}
		return err
	}
	written, err := result.WriteFiles(dir)
	if err != nil {
		return fmt.Errorf("write the files of Config %q: %w", result.Name, err)
	}
	lines := result.Summary()
	for _, objectDir := range written {
		lines = append(lines, "  wrote "+objectDir)
	}
	_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

package review

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
)

// Summary describes what a Config decides beyond its files, one fact a line.
func (r Result) Summary() []string {
	image := r.Pod.Image
	lines := []string{
		fmt.Sprintf("Config %s/%s", r.Namespace, r.Name),
		fmt.Sprintf("  image: %s", image.Reference),
		fmt.Sprintf("  pull policy: %s", image.PullPolicy),
	}
	if len(image.PullSecrets) > 0 {
		lines = append(lines, "  pull secrets: "+strings.Join(image.PullSecrets, ", "))
	}
	for _, mount := range r.Pod.Code {
		from := "claim " + mount.Source.ClaimName
		if mount.Source.Image != "" {
			from = fmt.Sprintf("image %s (%s)", mount.Source.Image, mount.Source.ImagePullPolicy)
		}
		lines = append(lines, fmt.Sprintf("  code: %s at %s", from, mount.Path))
	}
	lines = append(lines, fmt.Sprintf("  read-only root filesystem: %t", r.Pod.ReadOnlyRootFilesystem))
	if r.Paused {
		lines = append(lines, "  paused: a cluster keeps its present outputs")
	}
	return lines
}

// Manifests returns the outputs as YAML documents, below the summary as a comment.
func (r Result) Manifests() (string, error) {
	var out strings.Builder
	for _, line := range r.Summary() {
		out.WriteString("# " + line + "\n")
	}
	for _, output := range r.Outputs {
		metadata := map[string]any{"name": output.Name, "namespace": r.Namespace, "labels": output.Labels}
		if len(output.Annotations) > 0 {
			metadata["annotations"] = output.Annotations
		}
		manifest := map[string]any{"apiVersion": output.APIVersion(), "kind": output.Kind, "metadata": metadata}
		switch output.Kind {
		case openvox.KindConfigMap:
			manifest["data"] = output.Files
		case openvox.KindSecret:
			manifest["stringData"] = output.Files
		case openvox.KindServiceAccount:
			manifest["automountServiceAccountToken"] = false
		}
		text, err := yaml.Marshal(manifest)
		if err != nil {
			return "", fmt.Errorf("print %s: %w", output.Ref, err)
		}
		out.WriteString("---\n" + string(text))
	}
	return out.String(), nil
}

// WriteFiles writes each file to dir/NAMESPACE/OBJECT/KEY and returns the
// objects' directories. It removes the files of an earlier run that this
// Config no longer has, and no others.
func (r Result) WriteFiles(dir string) ([]string, error) {
	var written []string
	base := filepath.Join(dir, r.Namespace)
	for _, output := range r.Outputs {
		if len(output.Files) == 0 {
			continue
		}
		objectDir := filepath.Join(base, output.Name)
		if err := os.MkdirAll(objectDir, 0o755); err != nil {
			return nil, err
		}
		if err := removeOptional(objectDir); err != nil {
			return nil, err
		}
		mode := fs.FileMode(0o644)
		if output.Kind == openvox.KindSecret {
			mode = 0o600
		}
		for _, name := range slices.Sorted(maps.Keys(output.Files)) {
			if err := os.WriteFile(filepath.Join(objectDir, name), []byte(output.Files[name]), mode); err != nil {
				return nil, err
			}
		}
		written = append(written, objectDir)
	}
	for _, ref := range r.Unneeded {
		if err := removeOptional(filepath.Join(base, ref.Name)); err != nil {
			return nil, err
		}
		_ = os.Remove(filepath.Join(base, ref.Name)) // fails, rightly, if the user keeps files there
	}
	return written, nil
}

// removeOptional also makes sure that a Secret's file is created anew, and so
// with its own mode.
func removeOptional(dir string) error {
	for _, name := range []string{"routes.yaml", "enc.yaml", "autosign-policy.yaml", "report-webhook.yaml"} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

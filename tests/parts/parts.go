// Package parts finds the programs that a test cluster is made of: on PATH,
// else through micromamba, else from their makers' releases.
package parts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Needed are the programs. helm is Helm 3, and helm4 is Helm 4.
var Needed = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm", "helm4"}

// condaPackages are by environment. Both Helms call their program helm, so Helm 4 has one of its own.
var condaPackages = map[string][]string{
	"cluster": {"kubernetes-server=1.34", "kubernetes-client=1.34", "etcd", "kubernetes-helm=3.19"},
	"helm4":   {"kubernetes-helm=4.2"},
}

// Root is the folder of the repository that the process runs in.
func Root() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, missing := os.Stat(filepath.Join(dir, "go.work")); missing == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return "", errors.New("run this inside the wheelhouse repository")
}

// Ensure installs what is missing into the repository's .tools/bin, and puts
// that folder on this process's PATH.
func Ensure(ctx context.Context, progress io.Writer) error {
	root, err := Root()
	if err != nil {
		return err
	}
	return install(ctx, filepath.Join(root, ".tools"), officialReleases(runtime.GOOS, runtime.GOARCH), progress)
}

func install(ctx context.Context, tools string, releases map[string]release, progress io.Writer) error {
	bin := filepath.Join(tools, "bin")
	if err := errors.Join(os.MkdirAll(bin, 0o755), os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))); err != nil {
		return err
	}
	if _, err := exec.LookPath("micromamba"); err == nil && len(missing()) > 0 {
		fmt.Fprintln(progress, "Installing", strings.Join(missing(), ", "), "with micromamba")
		if err := fromConda(ctx, tools, bin); err != nil {
			fmt.Fprintln(progress, "micromamba failed:", err)
		}
	}
	for _, name := range missing() {
		if _, ok := releases[name]; !ok {
			return fmt.Errorf("%s is not on PATH, and its makers publish no build for this system. "+
				"Run this in a Linux container or VM, or try wheelhouse on a kind cluster as docs/development.md shows", name)
		}
	}
	for _, name := range missing() {
		fmt.Fprintln(progress, "Downloading", releases[name].url)
		if err := releases[name].fetch(ctx, filepath.Join(bin, name)); err != nil {
			return fmt.Errorf("download %s (or put it on PATH yourself): %w", name, err)
		}
	}
	return nil
}

func missing() []string {
	return slices.DeleteFunc(slices.Clone(Needed), func(name string) bool {
		if name == "helm" {
			version, _ := exec.CommandContext(context.Background(), name, "version", "--short").Output()
			return strings.HasPrefix(string(version), "v3.")
		}
		_, err := exec.LookPath(name)
		return err == nil
	})
}

func fromConda(ctx context.Context, tools, bin string) error {
	created := map[string]bool{}
	for _, name := range missing() {
		env, program := "cluster", name
		if name == "helm4" {
			env, program = name, "helm"
		}
		if !created[env] {
			args := append([]string{"create", "-y", "-q", "-p", filepath.Join(tools, env), "--override-channels", "-c", "conda-forge"}, condaPackages[env]...)
			if out, err := exec.CommandContext(ctx, "micromamba", args...).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			created[env] = true
		}
		link := filepath.Join(bin, name)
		_ = os.Remove(link) // one that dangles
		if err := os.Symlink(filepath.Join("..", env, "bin", program), link); err != nil {
			return err
		}
	}
	return nil
}

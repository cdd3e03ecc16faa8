package openvox

import (
	"path"
	"strings"
	"unicode/utf8"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

const (
	maxCodeEntries = 64
	maxNameLength  = 253
	maxPathLength  = 512
)

// CodeMount is a source of Puppet code and its place in a server Pod.
type CodeMount struct {
	Path   string
	Source v1alpha1.CodeSpec
}

func codeMounts(list field, code []v1alpha1.CodeSpec, environmentPath string) []CodeMount {
	if len(code) > maxCodeEntries {
		list.invalid("has %d entries; use at most %d", len(code), maxCodeEntries)
		return nil
	}
	var mounts []CodeMount
	taken := map[string]string{}
	for i, source := range code {
		at := list.index(i)
		if (source.Image == "") == (source.ClaimName == "") {
			at.invalid("set exactly one of image and claimName")
		}
		at.child("image").shortWord(source.Image, maxPathLength)
		at.child("claimName").shortWord(source.ClaimName, maxNameLength)
		at.child("environment").shortWord(source.Environment, maxNameLength)
		at.child("imagePullSecret").shortWord(source.ImagePullSecret, maxNameLength)
		source.ImagePullPolicy = at.child("imagePullPolicy").pullPolicy(source.ImagePullPolicy)

		target := mountTarget(at, source, environmentPath, len(code) == 1)
		if other, ok := taken[target]; ok && target != "" {
			at.invalid("mounts at %s, as %s does; give each entry a place of its own", quote(target), other)
		}
		taken[target] = at.path
		mounts = append(mounts, CodeMount{target, source})
	}
	return mounts
}

// mountTarget returns a cleaned path, or "" once it has reported a problem.
func mountTarget(at field, source v1alpha1.CodeSpec, environmentPath string, alone bool) string {
	environment := strings.TrimRight(source.Environment, "/")
	switch {
	case source.MountPath != "" && source.Environment != "":
		at.invalid("set at most one of environment and mountPath")
	case source.MountPath != "":
		target := path.Clean(source.MountPath)
		if !strings.HasPrefix(target+"/", codeDir+"/") || utf8.RuneCountInString(source.MountPath) > maxPathLength {
			at.child("mountPath").invalid("is %s; use a path under %s of at most %d characters", quote(source.MountPath), codeDir, maxPathLength)
		} else if at.child("mountPath").check(conffile.CheckPrintable(target)) {
			return target
		}
	case source.Environment == "" && !alone:
		at.invalid("with more than one entry, each needs environment or mountPath")
	case source.Environment != "" && (environment == "" || environment == "." || environment == ".." || strings.Contains(environment, "/")):
		at.child("environment").invalid("is %s; use the name of one directory, or mountPath for a deeper place", quote(source.Environment))
	case !path.IsAbs(environmentPath) || strings.ContainsAny(environmentPath, ":${"):
		at.invalid("mounts under spec.puppet.environmentPath, which is not one plain absolute path; make it one, or use mountPath")
	default:
		return path.Join(environmentPath, environment)
	}
	return ""
}

func (f field) shortWord(value string, most int) {
	if utf8.RuneCountInString(value) > most {
		f.invalid("is longer than %d characters; shorten it", most)
	}
	f.word(value)
}

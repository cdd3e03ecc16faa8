// Package nextcommit reads a checkout as a Source would read its next commit, but without the keys of SOPS files.
package nextcommit

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/lint"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// Commit is what a Source would make of a checkout.
type Commit struct {
	Objects []manifestfile.Object
	// Errors would keep the Source from applying anything. With them, the other fields are not set.
	Errors []lint.Finding
	// Deleted are the objects that the Source has applied and would delete.
	Deleted []kube.Ref
	// Remarks say what becomes of each object that the files lack, and what a plan cannot see.
	Remarks []string

	source v1alpha1.Source
}

// Read reads the root of a checkout for the Source called name. inCluster are all the cluster's Sources.
// hash is that of the checkout's commit if the remote has it, or else "".
func Read(root fs.FS, name, hash string, inCluster []v1alpha1.Source) (*Commit, error) {
	sources := map[string]v1alpha1.Source{}
	for _, src := range inCluster {
		sources[src.Name] = src
	}
	src, exists := sources[name]
	if !exists {
		return nil, fmt.Errorf("the cluster has no Source %q; %s", name,
			spelling.Suggest(name, slices.Sorted(maps.Keys(sources)), "create it first, or plan its paths with -f and without --source"))
	}
	objects, err := objectsOf(root, src)
	if err != nil {
		return nil, err
	}
	c := &Commit{Objects: objects, source: src}
	// A commit may declare the Source that an object moves to, or change this one's own paths.
	c.declare(sources)
	if next := sources[name]; !slices.Equal(next.Spec.Paths, src.Spec.Paths) && sameRemote(next, src) {
		c.remark("The files change the Source's own paths, so this is the plan for the new ones: %s", pathsOf(next))
		if c.Objects, err = objectsOf(root, next); err != nil {
			return nil, err
		}
		c.declare(sources)
	}
	if errs := append(errorsOf(c.Objects, sources[name]), c.findConflicts(root, sources)...); len(errs) > 0 {
		return &Commit{Errors: errs}, nil
	}
	if asked := sourcesync.Requests(&src); asked.Suspended {
		c.remark("The Source is suspended, so nothing is applied until `wheelhouse resume %s%s`", sourcesync.Prefix, name)
	}
	c.findDeleted(root, src, sources)
	c.findStrayPatches()
	c.pinCharts(src, hash)
	return c, nil
}

func (c *Commit) remark(format string, args ...any) {
	c.Remarks = append(c.Remarks, fmt.Sprintf(format, args...))
}

func pathsOf(src v1alpha1.Source) string {
	if len(src.Spec.Paths) == 0 {
		return "the root"
	}
	return kube.JoinFirstFew(src.Spec.Paths, ", ")
}

func objectsOf(root fs.FS, src v1alpha1.Source) ([]manifestfile.Object, error) {
	objects, err := manifestfile.ReadFS(root, src.Spec.Paths, manifestfile.Options{})
	if err != nil {
		return nil, fmt.Errorf("%w (-f is taken as the root of the checkout, in which the Source %s reads %s)", err, src.Name, pathsOf(src))
	}
	return objects, nil
}

// declare gives sources the specs that the commit has for them.
func (c *Commit) declare(sources map[string]v1alpha1.Source) {
	for _, obj := range c.Objects {
		var src v1alpha1.Source
		if obj.GroupVersionKind() == v1alpha1.GroupVersion.WithKind(v1alpha1.KindSource) &&
			runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &src) == nil { // lint reports a wrong type
			src.Status = sources[src.Name].Status
			sources[src.Name] = src
		}
	}
}

func errorsOf(objects []manifestfile.Object, src v1alpha1.Source) []lint.Finding {
	findings := append(lint.Check(objects, ssmdef.DefaultKinds, false), sourcesync.Check(objects)...)
	for _, obj := range objects {
		if obj.Sealed && src.Spec.Decryption == nil {
			findings = append(findings, errorIn(obj, "is encrypted, and the Source has no key; set its spec.decryption.secretRef"))
		}
	}
	return slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Severity != lint.Error })
}

func errorIn(obj manifestfile.Object, message string) lint.Finding {
	file, line := obj.Locate()
	return lint.Finding{File: file, Line: line, Severity: lint.Error, Object: obj.GetKind() + " " + obj.GetName(), Message: message}
}

func (c *Commit) findDeleted(root fs.FS, src v1alpha1.Source, sources map[string]v1alpha1.Source) {
	lacking := slices.DeleteFunc(kube.ParseInventory(src.Status.Inventory), holds(c.Objects))
	var unread []string
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if len(lacking) == 0 || name == src.Name || !sameRemote(sources[name], src) {
			continue
		}
		theirs, err := objectsOf(root, sources[name])
		if err != nil {
			unread = append(unread, fmt.Sprintf("Deletions wait for approval, since the objects may have moved to the Source %s, which cannot be read: %v", name, err))
			continue
		}
		moved := holds(theirs)
		lacking = slices.DeleteFunc(lacking, func(ref kube.Ref) bool {
			if moved(ref) {
				c.remark("%s moves to the Source %s, and is not deleted", ref, name)
			}
			return moved(ref)
		})
	}
	for _, ref := range lacking {
		if ref.Kind == "Namespace" {
			c.remark("%s is no longer in the files, and stays: a Source deletes no Namespace", ref)
		} else {
			c.remark("%s is no longer in the files, and is deleted", ref)
			c.Deleted = append(c.Deleted, ref)
		}
	}
	if len(c.Deleted) > 0 {
		c.Remarks = append(unread, c.Remarks...)
	}
}

// findStrayPatches remarks on those whose target is not in the files. A mistyped name would otherwise change nothing, and say nothing.
func (c *Commit) findStrayPatches() {
	var configs []string
	for _, obj := range c.Objects {
		if obj.GetKind() == api.KindServiceConfig {
			configs = append(configs, obj.GetName())
		}
	}
	for _, obj := range c.Objects {
		if target, _, _ := unstructured.NestedString(obj.Object, "spec", "shturvalServiceConfigName"); obj.GetKind() == api.KindServicePatch && !slices.Contains(configs, target) {
			c.remark("The patch %s is for %s, which is not in the files; %s", obj.GetName(), target, spelling.Suggest(target, configs, "it does nothing unless the cluster has that"))
		}
	}
}

// pinCharts points a repository of charts at the commit, as the Source does if that follows its own ref.
func (c *Commit) pinCharts(src v1alpha1.Source, hash string) {
	for _, obj := range c.Objects {
		switch {
		case obj.GetKind() != api.KindRepoConfig || !sourcesync.PinsCharts(&src.Spec, refOf(src).Branch, &decode[api.ShturvalRepoConfig](obj).Spec):
		case hash == "":
			c.remark("The charts of the repository %s are read from the remote, so an edit of them here does not show; push it, and pass --commit", obj.GetName())
		default:
			_ = unstructured.SetNestedStringMap(obj.Object, map[string]string{"commit": hash}, "spec", "git", "ref") // spec.git is a map
		}
	}
}

// decode takes an object that lint has checked.
func decode[T any](obj manifestfile.Object) *T {
	var typed T
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed)
	return &typed
}

// contentHash matches the end that a Kustomize generator gives a name.
var contentHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// holds returns a test for whether an entry of an inventory is among some objects.
// The hash in the name of a Secret that is generated from an encrypted file is not known, so any fits.
func holds(objects []manifestfile.Object) func(kube.Ref) bool {
	exact, anyHash := map[kube.Ref]bool{}, map[kube.Ref]bool{}
	withoutHash := func(ref kube.Ref) kube.Ref {
		ref.Name = contentHash.ReplaceAllString(ref.Name, "-")
		return ref
	}
	for _, obj := range objects {
		ref := sourcesync.Stored(kube.RefOf(obj.Unstructured))
		if exact[ref] = true; obj.Sealed && obj.Kustomization != "" {
			anyHash[withoutHash(ref)] = true
		}
	}
	return func(ref kube.Ref) bool {
		ref = sourcesync.Stored(ref)
		return exact[ref] || anyHash[withoutHash(ref)]
	}
}

// sameRemote reports whether two Sources read the same commits, so that one checkout stands for both.
func sameRemote(a, b v1alpha1.Source) bool {
	return checkout.SameRepository(a.Spec.URL, b.Spec.URL) && (a.Spec.Ref == b.Spec.Ref || refOf(a) == refOf(b))
}

// refOf names the branch that the remote's HEAD stands for, once the Source has seen it.
func refOf(src v1alpha1.Source) v1alpha1.SourceRef {
	if latest := src.Status.Latest; src.Spec.Ref == (v1alpha1.SourceRef{}) && latest != nil {
		return v1alpha1.SourceRef{Branch: strings.TrimPrefix(latest.Ref, "refs/heads/")}
	}
	return src.Spec.Ref
}

package openvox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Reader finds objects, in a cluster or in files.
type Reader interface {
	// Get returns nil, and no error, for an object that does not exist.
	Get(ctx context.Context, namespace string, ref Ref) (*unstructured.Unstructured, error)
	// List returns at least the objects of a kind whose field, such as
	// spec.configRef, has the value.
	List(ctx context.Context, namespace, kind, field, value string) ([]*unstructured.Unstructured, error)
}

// Inputs is a Config and all that it reads.
type Inputs struct {
	config     *unstructured.Unstructured
	named      map[Ref]*unstructured.Unstructured // nil where the object is missing
	policies   []*unstructured.Unstructured       // by name
	processors []*unstructured.Unstructured       // by name
}

// Gather reads the inputs of config. It fails only when the Reader does: a
// missing or malformed object is for Render to report.
func Gather(ctx context.Context, from Reader, config *unstructured.Unstructured) (*Inputs, error) {
	in := &Inputs{config: config, named: map[Ref]*unstructured.Unstructured{}}
	var err error
	if in.processors, err = in.attached(ctx, from, v1alpha1.KindReportProcessor, config.GetName()); err != nil {
		return nil, err
	}
	ca := text(config.Object, "spec", "authorityRef")
	if autosignRef(ca).valid() && text(config.Object, "spec", "puppet", "autosignCommand") == "" {
		if in.policies, err = in.attached(ctx, from, v1alpha1.KindSigningPolicy, ca); err != nil {
			return nil, err
		}
	}
	queue := slices.Concat([]*unstructured.Unstructured{config}, in.policies, in.processors)
	for ; len(queue) > 0; queue = queue[1:] {
		for _, ref := range Reads(queue[0]) {
			if _, seen := in.named[ref]; seen {
				continue
			}
			obj, err := from.Get(ctx, config.GetNamespace(), ref)
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", ref, err)
			}
			if in.named[ref] = obj; obj != nil {
				queue = append(queue, obj)
			}
		}
	}
	return in, nil
}

func (in *Inputs) attached(ctx context.Context, from Reader, kind, target string) ([]*unstructured.Unstructured, error) {
	all, err := from.List(ctx, in.config.GetNamespace(), kind, AttachmentField(kind), target)
	if err != nil {
		return nil, fmt.Errorf("list %s objects: %w", kind, err)
	}
	var found []*unstructured.Unstructured
	for _, obj := range all {
		if to, _ := AttachedTo(obj); to.Name == target {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int {
		return strings.Compare(a.GetName(), b.GetName())
	})
	return found, nil
}

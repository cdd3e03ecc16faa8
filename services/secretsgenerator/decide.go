package secretsgenerator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

// facts is all that decides one Secret.
type facts struct {
	configMap               *corev1.ConfigMap
	wanted                  secretdef.Secret
	namespaceUID            types.UID
	copyNamespace, copyName string
	// byName is true if the ConfigMap's name selects it.
	byName bool

	live, kept *corev1.Secret // nil when absent
	// earlier has the Secret's other copies if needsEarlier, the last used first.
	earlier []*corev1.Secret
	// arrival is the earlier copy that caused this look, or nil.
	arrival *corev1.Secret
	// legacy has the Secrets of legacyNeeded, with nil for one that does not exist.
	legacy map[string]*corev1.Secret
	// rival is another definition that is about to restore the Secret.
	rival string
}

// plan is the Secret and its copy as they must be.
type plan struct {
	secret, kept *corev1.Secret
	changes      map[change][]string // the keys that each befell
	// noLegacy says which legacy sources were missing, so that a value was generated.
	noLegacy []string
	warnings []string
	// dropped has the keys that the Secret loses, and writtenBefore its annotationWritten until then.
	dropped       map[string][]byte
	writtenBefore string
}

func (f facts) original() secretdef.Original {
	return secretdef.Original{NamespacedName: types.NamespacedName{Namespace: f.configMap.Namespace, Name: f.wanted.Name}, Definition: f.configMap.Name}
}

func valueIn(secret *corev1.Secret, key string) (value []byte, ok bool) {
	if secret != nil {
		value, ok = secret.Data[key]
	}
	return value, ok
}

// legacyNeeded names the legacy Secrets that a value may have to come from.
func (f facts) legacyNeeded() []string {
	var needed []string
	for _, e := range f.wanted.Entries {
		_, isEarlier := f.earlierValue(e.Key)
		if e.Legacy != nil && e.Static == nil && !f.has(e.Key) && !isEarlier && !slices.Contains(needed, e.Legacy.Secret) {
			needed = append(needed, e.Legacy.Secret)
		}
	}
	return needed
}

// decide plans one Secret. An error says why it must be left as it is.
func decide(f facts, generate func(*secretdef.Generator) []byte) (plan, error) {
	owner := definition.Owner{Item: secretdef.Item, Name: f.configMap.Name}
	p := plan{changes: map[change][]string{}}
	var err error
	if p.secret, err = f.start(owner); err != nil {
		return plan{}, err
	}
	if f.live != nil && definition.OwnerOf(f.live) != owner {
		p.changes[adopted] = slices.Sorted(maps.Keys(f.live.Data))
	}

	anew := strings.FieldsFunc(p.secret.Annotations[secretdef.AnnotationRegenerate], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	delete(p.secret.Annotations, secretdef.AnnotationRegenerate)
	var provisional []string
	for _, e := range f.wanted.Entries {
		value, how, err := f.valueOf(e, slices.Contains(anew, e.Key), generate)
		if err != nil {
			return plan{}, err
		}
		p.secret.Data[e.Key] = value
		if how != unchanged {
			p.changes[how] = append(p.changes[how], e.Key)
		}
		if how != regenerated && how != imported && e.Static == nil && (!f.has(e.Key) || f.provisional(e.Key)) {
			provisional = append(provisional, e.Key)
		}
		if how == generated && e.Legacy != nil {
			p.noLegacy = append(p.noLegacy, f.whyNoLegacy(*e.Legacy))
		}
	}
	for _, key := range anew {
		if !slices.Contains(p.changes[regenerated], key) {
			p.warnings = append(p.warnings, fmt.Sprintf("%s names %.80q, which is not a generated key; annotate again with one that is", secretdef.AnnotationRegenerate, key))
		}
	}
	p.writtenBefore = p.secret.Annotations[annotationWritten]
	if p.dropped = followDefinition(p.secret, f.wanted); len(p.dropped) > 0 {
		p.changes[removed] = slices.Sorted(maps.Keys(p.dropped))
	}
	definition.Tie(&p.secret.ObjectMeta, f.configMap, f.wanted.Delete)
	owner.Mark(&p.secret.ObjectMeta)
	p.kept = f.copyOf(p.secret, provisional)
	return p, nil
}

// start returns the Secret to build on: the live one, or else what its copy remembers.
func (f facts) start(owner definition.Owner) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.configMap.Namespace, Name: f.wanted.Name}}
	var former definition.Owner
	switch {
	case f.live != nil:
		if err := owner.MayWrite(f.live); err != nil && !f.leftByCloudControl() {
			return nil, err
		}
		if f.wanted.Type != "" && f.wanted.Type != f.live.Type {
			return nil, fmt.Errorf("type: the Secret has the type %s, which cannot change; once the Secret is this definition's, delete it, and it returns with the new type and the same values", f.live.Type)
		}
		secret, former = f.live.DeepCopy(), definition.OwnerOf(f.live)
		if f.leftByCloudControl() {
			// Garbage collection would take the Secret when the old operator is uninstalled.
			secret.OwnerReferences = nil
		}
	case f.rival != "":
		return nil, fmt.Errorf("the Secret belongs to the %s of ConfigMap %s; choose another name", secretdef.Item, f.rival)
	case f.remembered() != nil:
		kept := f.remembered()
		secret.Data, secret.Type = maps.Clone(kept.Data), corev1.SecretType(kept.Annotations[annotationType])
		secret.Annotations = map[string]string{annotationWritten: kept.Annotations[annotationWritten]}
		original, _ := secretdef.OriginalOf(kept)
		former = definition.Owner{Item: secretdef.Item, Name: original.Definition}
	}
	if former != owner {
		// What another definition wrote is not this one's to take away.
		delete(secret.Annotations, annotationWritten)
	}
	secret.Type = cmp.Or(f.wanted.Type, secret.Type, corev1.SecretTypeOpaque)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	return secret, nil
}

// valueOf takes the first source that has a value.
func (f facts) valueOf(e secretdef.Entry, anew bool, generate func(*secretdef.Generator) []byte) ([]byte, change, error) {
	live, isLive := valueIn(f.live, e.Key)
	kept, isKept := valueIn(f.kept, e.Key)
	earlier, isEarlier := f.earlierValue(e.Key)
	switch {
	case e.Static != nil && isLive && string(live) == *e.Static:
		return live, unchanged, nil
	case e.Static != nil:
		return []byte(*e.Static), set, nil
	case anew && e.Generator != nil:
		return generate(e.Generator), regenerated, nil
	case f.givesWay(e.Key):
		return earlier, replaced, nil
	case isLive:
		return live, unchanged, nil
	case isKept:
		return kept, restored, nil
	case isEarlier:
		return earlier, restored, nil
	case e.Legacy == nil:
		return generate(e.Generator), generated, nil
	}
	source := f.legacy[e.Legacy.Secret]
	value, found := valueIn(source, e.Legacy.Key)
	switch {
	case found && definition.GrantsAccess(source.Type):
		return nil, "", fmt.Errorf("key %s: legacy: Secret %s is a login to the cluster, and is not copied; remove legacy", e.Key, source.Name)
	case found:
		return value, imported, nil
	case e.Generator == nil:
		return nil, "", fmt.Errorf("key %s: legacy: there is no Secret %s with the key %s; create it, or add a generator", e.Key, e.Legacy.Secret, e.Legacy.Key)
	}
	return generate(e.Generator), generated, nil
}

func (f facts) whyNoLegacy(legacy secretdef.Legacy) string {
	if f.legacy[legacy.Secret] == nil {
		return fmt.Sprintf("the legacy Secret %s was not found", legacy.Secret)
	}
	return fmt.Sprintf("the legacy Secret %s has no key %s", legacy.Secret, legacy.Key)
}

func (f facts) copyOf(secret *corev1.Secret, provisional []string) *corev1.Secret {
	kept := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.copyNamespace, Name: f.copyName}, Type: corev1.SecretTypeOpaque}
	if f.kept != nil {
		kept = f.kept.DeepCopy()
	}
	kept.Data = maps.Clone(secret.Data)
	f.original().Mark(&kept.ObjectMeta)
	secretdef.MarkUsed(&kept.ObjectMeta)
	if kept.Annotations[annotationProvisional] = strings.Join(provisional, ","); len(provisional) == 0 {
		delete(kept.Annotations, annotationProvisional)
	}
	kept.Annotations[annotationType], kept.Annotations[annotationWritten] = string(secret.Type), secret.Annotations[annotationWritten]
	return kept
}

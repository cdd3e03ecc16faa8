package stekrotator

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
)

// annotationFormat is the format that a Secret's keys were written in.
const annotationFormat = definition.Prefix + "format"

// facts is all that decides one Secret.
type facts struct {
	configMap    *corev1.ConfigMap
	set          stekdef.Set
	live, source *corev1.Secret // nil when absent
	now          time.Time
	// seen is when this process first saw the keys of live as they are.
	seen time.Time
}

// step is also the reason of the Event that reports it.
type step string

const (
	rest    step = ""
	create  step = "KeysCreated"
	replace step = "KeysReplaced"
	stage   step = "KeyStaged"
	promote step = "KeyPromoted"
	mirror  step = "KeysMirrored"
)

// plan is the Secret as it must be.
type plan struct {
	secret *corev1.Secret
	step   step
	due    time.Time // zero for keys that are mirrored
}

// decide takes at most one step, however late it is. An error says why the Secret must be left as it is.
func decide(f facts, newKey func(size int) []byte) (plan, error) {
	owner := definition.Owner{Item: stekdef.Item, Name: f.configMap.Name}
	p := plan{secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.configMap.Namespace, Name: f.set.Name}, Type: corev1.SecretTypeOpaque}}
	if f.live != nil {
		if err := owner.MayWrite(f.live); err != nil {
			return plan{}, err
		}
		p.secret = f.live.DeepCopy()
	}
	definition.Tie(&p.secret.ObjectMeta, f.configMap, true)
	owner.Mark(&p.secret.ObjectMeta)

	var files files
	if f.set.Source == "" {
		files = p.rotate(f, newKey)
	} else {
		var err error
		if files, err = checkOwn(f.set, f.source); err != nil {
			return plan{}, fmt.Errorf("stekSecret: %w", err)
		}
		clearSchedule(p.secret.Annotations)
	}
	p.secret.Annotations[annotationFormat] = string(f.set.Format)

	// Items that are no key files are someone else's.
	others := maps.Clone(p.secret.Data)
	maps.DeleteFunc(others, func(name string, _ []byte) bool { return isKeyFile(name) })
	p.secret.Data = map[string][]byte{}
	maps.Copy(p.secret.Data, others)
	maps.Copy(p.secret.Data, files)
	if f.set.Source != "" && (f.live == nil || !maps.EqualFunc(f.live.Data, p.secret.Data, slices.Equal)) {
		p.step = mirror
	}
	return p, nil
}

func (p *plan) rotate(f facts, newKey func(int) []byte) files {
	set, annotations := f.set, p.secret.Annotations
	s := readSchedule(annotations, f.now)
	keys, readable := readRing(set.Format, p.secret.Data, s.staged)
	if was := annotations[annotationFormat]; was != "" && was != string(set.Format) {
		readable = false
	}
	s.staged = keys.staged != nil
	size := keySize(set.Format)
	if readable {
		size = len(keys.current) // HAProxy wants all alike, and a user's own may be short
	}

	earliest := f.seen.Add(s.leastWait(set))
	switch {
	case !readable:
		if p.step = replace; len(p.secret.Data) == 0 {
			p.step = create
		}
		keys, s = ring{current: newKey(size)}, schedule{began: f.now, promoted: f.now}
	case f.now.Before(s.due(set)), f.now.Before(earliest):
	case set.Format == stekdef.DnsdistGnuTLS:
		p.step, keys, s = promote, ring{current: newKey(size)}, schedule{began: f.now, promoted: f.now, rotations: s.rotations + 1}
	case s.staged:
		p.step, keys = promote, ring{old: append(keys.old, keys.current), current: keys.staged}
		s.staged, s.promoted, s.rotations = false, f.now, s.rotations+1
	default:
		p.step, keys.staged = stage, newKey(size)
		s.staged, s.began = true, f.now
	}
	p.due = s.due(set)
	s.write(annotations, p.due)
	if p.step == rest && earliest.After(p.due) {
		p.due = earliest
	}
	return keys.files(set, func() []byte { return newKey(size) })
}

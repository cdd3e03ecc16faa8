package openvox

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// maxObjectBytes is what Kubernetes lets a ConfigMap or a Secret hold.
const maxObjectBytes = 1 << 20

// Options adapt a render to a review. The zero value is for a cluster.
type Options struct {
	// HideSecrets writes a mapping, {hidden: SOURCE}, in place of each
	// credential. It is not a string, so it can never serve as a password.
	HideSecrets bool
	// AllowMissingSecrets hides the values of absent Secrets instead of refusing.
	AllowMissingSecrets bool
	// RefuseUnknownFields does for a Config's spec what kubectl does.
	RefuseUnknownFields bool
}

// Output is an object that a Config owns.
type Output struct {
	Ref
	Labels      map[string]string
	Annotations map[string]string
	// Files holds the data by key. A ServiceAccount has none.
	Files map[string]string
}

// Rendered is all that follows from a Config.
type Rendered struct {
	// Outputs holds the Secrets, the ServiceAccount and last the ConfigMap, so
	// that puppet.conf, written in this order, never points at a missing file.
	Outputs []Output

	spec v1alpha1.ConfigSpec
}

// render is the state of one call of Render.
type render struct {
	*Inputs
	Options
	problems
	spec v1alpha1.ConfigSpec
	at   field // the Config's spec
}

// Render returns the outputs of a Config. Its error is always a *Refusal.
func Render(in *Inputs, opts Options) (*Rendered, error) {
	r := &render{Inputs: in, Options: opts}
	r.at = r.in(refTo(in.config)).child("spec")
	unknown, ok := r.at.decode(in.config, &r.spec)
	if !ok {
		return nil, r.refusal()
	}
	if opts.RefuseUnknownFields {
		for _, f := range unknown {
			f.invalid("a Config has no such field; check its spelling and indentation")
		}
	}
	name := in.config.GetName()
	if len(name) > validation.LabelValueMaxLength || !refTo(in.config).valid() {
		r.in(refTo(in.config)).child("metadata.name").invalid(
			"goes into a label, so use at most %d lower-case letters, digits, hyphens and dots", validation.LabelValueMaxLength)
	}
	if image, _, _ := unstructured.NestedFieldNoCopy(in.config.Object, "spec", "image"); image == nil {
		r.at.child("image").invalid("is required; write image: {} for the default image")
	}
	checkImage(r.at.child("image"), r.spec.Image)
	codeMounts(r.at.child("code"), r.spec.Code, environmentPath(r.spec))

	ca := r.authority()
	outputs := slices.Concat(r.autosignSecret(), r.encSecret(), r.reportSecret(), []Output{
		{Ref: serviceAccountRef(name)},
		{Ref: configMapRef(name), Files: r.files(ca)},
	})
	for i := range outputs {
		outputs[i].Labels = map[string]string{
			"app.kubernetes.io/name":       "openvox",
			"app.kubernetes.io/managed-by": "openvox-operator",
			v1alpha1.ConfigLabel:           name,
		}
		r.checkSize(outputs[i])
	}
	if err := r.refusal(); err != nil {
		return nil, err
	}
	return &Rendered{spec: r.spec, Outputs: outputs}, nil
}

func (r *render) files(ca authority) map[string]string {
	webserver := r.webserver()
	files := map[string]string{
		"puppet.conf":       r.puppetConf(ca),
		"puppetdb.conf":     r.puppetDBConf(),
		"webserver.conf":    webserverConf(webserver, confDir+"/crl/ca_crl.pem"),
		"webserver-ca.conf": webserverConf(webserver, confDir+"/ssl/crl.pem"),
		"puppetserver.conf": r.puppetServerConf(),
		"auth.conf":         r.authConf(ca),
		"ca.conf":           conffile.HOCON(conffile.Of("certificate-authority", ca.settings)),
		"product.conf":      conffile.HOCON(conffile.Of("product", conffile.Of("check-for-updates", false))),
		"metrics.conf":      r.metricsConf(),
		"logback.xml":       r.logbackXML(),
		"ca-enabled.cfg":    caServices("certificate-authority-service"),
		"ca-disabled.cfg":   caServices("certificate-authority-disabled-service"),
	}
	if r.factsGoToPuppetDB() {
		facts := conffile.Of("terminus", "puppetdb").With("cache", "json")
		files["routes.yaml"] = conffile.YAML(conffile.Of("master", conffile.Of("facts", facts)))
	}
	return files
}

func (r *render) checkSize(out Output) {
	size := 0
	for key, content := range out.Files {
		size += len(key) + len(content)
	}
	if size > maxObjectBytes {
		r.at.invalid("%s would hold %d bytes, and Kubernetes allows %d; remove rules, settings or policies", out.Ref, size, maxObjectBytes)
	}
}

// lookUp returns the object that the field at names. If there is none, it
// reports that and returns nil.
func (r *render) lookUp(at field, ref Ref) *unstructured.Unstructured {
	if !ref.valid() {
		at.invalid("%s cannot name a %s; use the name alone, in lower case, of one in this namespace", quote(ref.Name), ref.Kind)
		return nil
	}
	obj := r.named[ref]
	if obj == nil {
		at.report(Problem{
			Reason:  v1alpha1.ReasonReferenceNotFound,
			Detail:  fmt.Sprintf("there is no %s in namespace %s; create it or correct this field", ref, quote(r.config.GetNamespace())),
			Missing: ref,
		})
	}
	return obj
}

// secretOf returns a Secret that holds one YAML file made from sources, which
// are sorted by name.
func secretOf(ref Ref, key string, doc conffile.Object, sources ...*unstructured.Unstructured) []Output {
	pairs := make([]string, len(sources))
	for i, source := range sources {
		// An object from a file has no generation yet, and will start at 1.
		pairs[i] = fmt.Sprintf("%s=%d", source.GetName(), max(source.GetGeneration(), 1))
	}
	return []Output{{
		Ref:         ref,
		Annotations: map[string]string{v1alpha1.RenderedFromAnnotation: strings.Join(pairs, ",")},
		Files:       map[string]string{key: conffile.YAML(doc)},
	}}
}

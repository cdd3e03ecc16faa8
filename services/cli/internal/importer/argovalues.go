package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/setflag"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
)

// argoValues works out the values that Argo CD gives to Helm.
type argoValues struct {
	app     *application
	source  argoSource
	chart   *helm.Chart
	remotes *argoRemotes

	notes []string
}

// read lays the values files, the inline values and the parameters over each other, in that order.
func (v *argoValues) read(ctx context.Context, c *candidate) error {
	from := v.source.Helm
	c.values = map[string]any{}
	var copied []string
	for _, name := range from.ValueFiles {
		text, err := v.readFile(ctx, name)
		if errors.Is(err, fs.ErrNotExist) && from.IgnoreMissingValueFiles {
			continue
		}
		var layer map[string]any
		if err == nil {
			layer, err = values.FromYAML(text)
		}
		if err != nil {
			return fmt.Errorf("helm.valueFiles: %w", err)
		}
		values.Overlay(c.values, layer)
		copied = append(copied, name)
	}
	inline := []byte(from.Values)
	if len(from.ValuesObject) > 0 && string(from.ValuesObject) != "null" {
		inline = from.ValuesObject
	}
	layer, err := values.FromYAML(inline)
	if err != nil {
		return fmt.Errorf("helm.values: %w", err)
	}
	values.Overlay(c.values, layer)
	if err := v.setParameters(c); err != nil {
		return err
	}
	for _, p := range from.FileParameters {
		text, err := v.readFile(ctx, p.Path)
		if err == nil {
			err = values.Set(c.values, p.Name, string(text))
		}
		if err != nil {
			return fmt.Errorf("helm.fileParameters: %w", err)
		}
		copied = append(copied, p.Path)
	}
	if copied != nil {
		v.notes = append(v.notes, "the content of "+kube.JoinFirstFew(copied, ", ")+" is copied into its values, and a later edit there has no effect")
	}
	values.Strings(c.values, func(text string) { redact.Note(ctx, text) })
	return nil
}

var (
	// integer matches what Helm's --set takes for one.
	integer        = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	unescapedComma = regexp.MustCompile(`\\?,`)
)

func (v *argoValues) setParameters(c *candidate) (err error) {
	var flags []setflag.Flag
	var integers []string
	for _, p := range v.source.Helm.Parameters {
		value := v.expand(p.Value)
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") { // that is a list
			value = unescapedComma.ReplaceAllLiteralString(value, `\,`)
		}
		flag := setflag.Flag{Name: "set", Text: p.Name + "=" + value}
		switch {
		case p.ForceString:
			flag.Name = "set-string"
		case integer.MatchString(value):
			// A chart sees an integer only through this flag. From a values file it gets a float, and may print 1e+06.
			integers = append(integers, flag.Text)
			continue
		}
		if flags = append(flags, flag); strings.Contains(p.Value, "ARGOCD_APP_REVISION") {
			v.notes = append(v.notes, "the parameter "+p.Name+" keeps the revision that runs now")
		}
	}
	setflag.Sort(flags)
	for _, flag := range flags {
		if c.values, err = flag.Apply(c.values); err != nil { // its text may quote the value
			name, _, _ := strings.Cut(flag.Text, "=")
			return fmt.Errorf("the parameter %s is not one that Helm's --%s takes; correct it", name, flag.Name)
		}
	}
	if integers != nil {
		c.spec.ExtraArgs["set"] = strings.Join(integers, ",")
	}
	return nil
}

// expand fills in Argo CD's build environment. As there, an unknown variable is empty, and $$ is a dollar sign.
func (v *argoValues) expand(text string) string {
	app, source := v.app, v.source
	name := app.Metadata.Name
	if app.Metadata.Namespace != app.home() {
		name = app.Metadata.Namespace + "_" + name
	}
	environment := map[string]string{
		"$": "$", "ARGOCD_APP_NAME": name, "ARGOCD_APP_NAMESPACE": app.Spec.Destination.Namespace, "ARGOCD_APP_PROJECT_NAME": app.Spec.Project,
		"ARGOCD_APP_REVISION": source.revision, "ARGOCD_APP_REVISION_SHORT": fmt.Sprintf("%.7s", source.revision), "ARGOCD_APP_REVISION_SHORT_8": fmt.Sprintf("%.8s", source.revision),
		"ARGOCD_APP_SOURCE_REPO_URL": source.RepoURL, "ARGOCD_APP_SOURCE_PATH": source.Path, "ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision,
	}
	return os.Expand(text, func(key string) string { return environment[key] })
}

// readFile reads a file of the chart, of its Git repository, or as $REF/PATH of another source.
func (v *argoValues) readFile(ctx context.Context, name string) (text []byte, err error) {
	if strings.Contains(name, "://") {
		return nil, errors.New("a file is named by a URL, which is not fetched; move its content to helm.valuesObject, and import again")
	}
	if strings.ContainsAny(name, "*?[") {
		return nil, fmt.Errorf("%q is a pattern; list the files, and import again", name)
	}
	source, sources := v.source, v.app.sources()
	first, rest, _ := strings.Cut(name, "/")
	if at := slices.IndexFunc(sources, func(s argoSource) bool { return s.Ref != "" && first == "$"+s.Ref }); at >= 0 {
		source, name = sources[at], "/"+rest
	} else if strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_") {
		return nil, fmt.Errorf("no source has the ref %q", first[1:])
	}
	file := path.Join(".", v.expand(name))
	if source.Chart != "" || strings.HasPrefix(source.RepoURL, "oci://") {
		if source.RepoURL != v.source.RepoURL {
			return nil, fmt.Errorf("%s is not a Git repository; move the file's content to helm.valuesObject, and import again", first)
		}
		text, err = v.chart.ReadFile(file)
	} else {
		var commit fs.FS
		if commit, err = v.remotes.commitOf(ctx, v.app, source); err != nil {
			return nil, err
		}
		if !path.IsAbs(name) {
			file = path.Join(".", source.Path, file)
		}
		text, err = fs.ReadFile(commit, file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

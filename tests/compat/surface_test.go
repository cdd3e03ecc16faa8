package compat

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const module = "github.com/wheelhouse-operator/wheelhouse"

func TestSurface(t *testing.T) {
	released, current := versions(t)

	t.Run("commands and flags", func(t *testing.T) {
		commands := released.commands(t, "wheelhouse")
		if !slices.Contains(commands, "wheelhouse serve") {
			t.Fatalf("the release's help was not understood: it gave the commands %q", commands)
		}
		keeps(t, released.commandFacts(t, commands), current.commandFacts(t, commands))
	})

	t.Run("CRDs", func(t *testing.T) {
		before, schemasBefore := released.crds(t)
		after, schemasAfter := current.crds(t)
		keeps(t, before, after)
		for _, name := range slices.Sorted(maps.Keys(schemasBefore)) {
			report(t, schemaBreaks(name, schemasBefore[name], schemasAfter[name]))
		}
	})

	t.Run("conditions", func(t *testing.T) { keeps(t, released.conditions(t), current.conditions(t)) })

	t.Run("chart values", func(t *testing.T) {
		defaults := released.chartValues(t)
		for name, value := range changedDefaults {
			if defaults[name] == "" || defaults[name] == value {
				t.Errorf("%s has no other default in the release; drop it from changedDefaults", name)
			}
			defaults[name] = value
		}
		keeps(t, defaults, current.chartValues(t))
		for _, path := range released.glob(t, "charts/*/values.schema.json") {
			report(t, schemaBreaks(path+": ", decode(t, released.read(t, path)), decode(t, current.read(t, path))))
		}
		for _, path := range released.glob(t, "charts/*/values.yaml") {
			current.run(t, "helm", "template", filepath.Dir(path), "--kube-version", "1.34.0", "--values", filepath.Join(released.source, path))
		}
	})

	t.Run("template helpers", func(t *testing.T) { keeps(t, released.helpers(t), current.helpers(t)) })

	t.Run("Go API", func(t *testing.T) {
		for _, folder := range []string{"libs", "proto"} {
			exported := filepath.Join(t.TempDir(), folder)
			released.run(t, "apidiff", "-m", "-w", exported, module+"/"+folder)
			if breaks := current.run(t, "apidiff", "-m", "-incompatible", exported, module+"/"+folder); breaks != "" {
				t.Errorf("the exported API of %s has changed:\n%s", folder, breaks)
			}
		}
	})

	t.Run("protobuf", func(t *testing.T) { current.run(t, "buf", "breaking", "--against", released.source) })
}

// crds returns what the CRD chart installs: the schema of each served version, and the rest as facts.
func (v version) crds(t *testing.T) (f facts, schemas map[string]any) {
	crds, err := kube.Decode(v.run(t, "helm", "template", "charts/shturval-services-crds", "--include-crds"))
	must(t, err)
	f, schemas = facts{}, map[string]any{}
	for _, crd := range crds {
		name, spec := "CRD "+crd.GetName(), object(decode(t, asJSON(crd.Object["spec"])))
		f[name+": the scope"] = asJSON(spec["scope"])
		for key, names := range object(spec["names"]) {
			for _, one := range list(names) {
				f[fmt.Sprintf("%s: %s in names.%s", name, one, key)] = present
			}
		}
		for _, item := range list(spec["versions"]) {
			served := object(item)
			if served["served"] != true {
				continue
			}
			name := fmt.Sprint(name, " ", served["name"])
			f[name], schemas[name+": "] = present, object(served["schema"])["openAPIV3Schema"]
			f.addValues(name+": subresources", object(served["subresources"]))
			for _, item := range list(served["additionalPrinterColumns"]) {
				column := object(item)
				delete(column, "description")
				f[fmt.Sprint(name, ": the column ", column["name"])] = asJSON(column)
			}
		}
	}
	return f, schemas
}

var (
	conditionDeclared = regexp.MustCompile(`(?m)^\s*(?:const )?((?:Condition|Reason)\w+)\s+= "(\w+)"`)
	conditionUsed     = regexp.MustCompile(`\.((?:Condition|Reason)\w+)`)
)

// conditions returns the condition types and reasons that the API declares, and which of them the product refers to.
func (v version) conditions(t *testing.T) facts {
	used := map[string]bool{}
	for _, match := range conditionUsed.FindAllStringSubmatch(v.goCode(t, "internal")+v.goCode(t, "services"), -1) {
		used[match[1]] = true
	}
	f := facts{}
	for _, match := range conditionDeclared.FindAllStringSubmatch(v.goCode(t, "libs/api"), -1) {
		name := fmt.Sprintf("%s (%q)", match[1], match[2])
		if f[name] = present; used[match[1]] {
			f["the last use of "+name] = present
		}
	}
	return f
}

// goCode is all Go below a folder, without its tests.
func (v version) goCode(t *testing.T, folder string) string {
	var code strings.Builder
	must(t, fs.WalkDir(os.DirFS(v.source), folder, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			code.WriteString(v.read(t, path))
		}
		return err
	}))
	return code.String()
}

// changedDefaults are the chart's defaults that differ from the release's on purpose. docs/install.md has an upgrade step for each.
var changedDefaults = facts{
	"charts/shturval-services/values.yaml: .services.helm-executor.resources.limits.memory": `"2Gi"`,
}

// chartValues returns the charts' defaults, and the services that values may name.
func (v version) chartValues(t *testing.T) facts {
	f := facts{}
	for _, path := range v.glob(t, "charts/*/values.yaml") {
		f.addValues(path+": ", decode(t, v.read(t, path)))
	}
	for _, path := range v.glob(t, "charts/*/services/*.yaml") {
		f["the chart's service "+strings.TrimSuffix(filepath.Base(path), ".yaml")] = present
	}
	return f
}

var helperDefined = regexp.MustCompile(`\{\{-?\s*define "(okdp\.[^"]+)"`)

// helpers returns the public helpers of okdp-lib-chart.
func (v version) helpers(t *testing.T) facts {
	f := facts{}
	for _, path := range v.glob(t, "charts/okdp-lib-chart/templates/*") {
		for _, match := range helperDefined.FindAllStringSubmatch(v.read(t, path), -1) {
			if !strings.HasPrefix(match[1], "okdp.internal.") {
				f["the helper "+match[1]] = present
			}
		}
	}
	return f
}

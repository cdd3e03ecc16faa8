// Package charts gives the command line the charts, the CRDs and the version that it was built with.
package charts

import (
	"embed"
	"io/fs"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed all:shturval-services-crds all:shturval-services
var files embed.FS

// Files has a folder for each of the two charts that install wheelhouse.
func Files() fs.FS { return files }

func decode(name string, into any) {
	data, err := files.ReadFile(name)
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		panic(err) // the file is compiled in
	}
}

// CRDs returns those of the CRD chart. Callers share them, and must not change them.
var CRDs = sync.OnceValue(func() []apiextensions.CustomResourceDefinition {
	names, _ := fs.Glob(files, "shturval-services-crds/files/*/*.yaml") // the pattern is valid
	crds := make([]apiextensions.CustomResourceDefinition, len(names))
	for i, name := range names {
		decode(name, &crds[i])
	}
	return crds
})

// AppVersion is the version of wheelhouse that the chart installs.
func AppVersion() string {
	var chart struct {
		AppVersion string `json:"appVersion"`
	}
	decode("shturval-services/Chart.yaml", &chart)
	return chart.AppVersion
}

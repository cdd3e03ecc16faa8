// Package contracts holds the OKDP connection contracts: database-server, hive,
// iceberg-catalog, s3 and trino.
//
// The schemas in this directory are the only source. The copy in
// charts/okdp-lib-chart is generated from them.
package contracts

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
)

//go:generate go run ./internal/chartcopy ../../charts/okdp-lib-chart/templates/_contracts.gen.tpl

// FS holds one JSON Schema (draft-07) for each contract, as <contract>.schema.json.
//
//go:embed *.schema.json
var FS embed.FS

const suffix = ".schema.json"

// Names lists the contracts in alphabetical order.
func Names() []string {
	files, _ := fs.Glob(FS, "*"+suffix) // fails only on a malformed pattern
	for i, file := range files {
		files[i] = strings.TrimSuffix(file, suffix)
	}
	return files
}

// schema has the keywords that the contracts use.
type schema struct {
	Required   []string            `json:"required"`
	Properties map[string]property `json:"properties"`
}

type property struct {
	Type    string          `json:"type"`
	Items   *property       `json:"items"`
	Enum    []string        `json:"enum"`
	Minimum *float64        `json:"minimum"`
	Maximum *float64        `json:"maximum"`
	Default json.RawMessage `json:"default"`
	Derived json.RawMessage `json:"x-okdp-derived"`
	Secret  bool            `json:"x-okdp-secret"`
}

func load(contract string) (schema, error) {
	var s schema
	data, err := FS.ReadFile(contract + suffix)
	if err != nil {
		return s, fmt.Errorf("unknown contract %q; use one of %s", contract, strings.Join(Names(), ", "))
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("read contract %s: %w", contract, err)
	}
	return s, nil
}

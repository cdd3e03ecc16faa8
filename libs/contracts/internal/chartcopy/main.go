// Command chartcopy writes the contracts as a template of okdp-lib-chart. A
// library chart's helpers run in their caller's context and cannot read files
// of their own.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/libs/contracts"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: chartcopy FILE")
		os.Exit(2)
	}
	text, err := template()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(text), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chartcopy:", err)
		os.Exit(1)
	}
}

const header = `{{/* Code generated from libs/contracts by go generate. DO NOT EDIT. */}}

{{/* JSON: each contract's schema, by name. */}}
{{- define "okdp.contracts" -}}
{
%s
}
{{- end -}}
`

const shortcut = `
{{- define "okdp.contract.%[1]s.provide" -}}
  {{- include "okdp.contract.provide" (set (omit . "contract") "contract" %[1]q) -}}
{{- end -}}
`

func template() (string, error) {
	var members []string
	var shortcuts strings.Builder
	for _, name := range contracts.Names() {
		data, err := contracts.FS.ReadFile(name + ".schema.json")
		if err != nil {
			return "", err
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, data); err != nil {
			return "", fmt.Errorf("contract %s: %w", name, err)
		}
		// Two braces can only be within a JSON string, where Helm would run them.
		schema := strings.ReplaceAll(compact.String(), "{{", `\u007b\u007b`)
		members = append(members, fmt.Sprintf("%q: %s", name, schema))
		fmt.Fprintf(&shortcuts, shortcut, name)
	}
	return fmt.Sprintf(header, strings.Join(members, ",\n")) + shortcuts.String(), nil
}

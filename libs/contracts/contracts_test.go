package contracts_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/libs/contracts"
)

func TestSchemasAreValidDraft07(t *testing.T) {
	want := []string{"database-server", "hive", "iceberg-catalog", "s3", "trino"}
	if got := contracts.Names(); !slices.Equal(got, want) {
		t.Fatalf("Names() = %v, want %v", got, want)
	}
	for _, name := range want {
		data, err := contracts.FS.ReadFile(name + ".schema.json")
		if err != nil {
			t.Fatal(err)
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource(name, document); err != nil {
			t.Fatal(err)
		}
		schema, err := compiler.Compile(name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := document.(map[string]any)["x-okdp-contract"]; got != name || schema.DraftVersion != 7 {
			t.Errorf("%s: x-okdp-contract = %v, draft %d", name, got, schema.DraftVersion)
		}
	}
}

func TestValidate(t *testing.T) {
	tests := []struct{ name, contract, fields, want string }{
		{"defaults and derived fields may be absent", "database-server", "{host: db, dbName: shop}", ""},
		{"an enum is compared as text", "database-server", "{host: db, dbName: shop, engine: mysql, tls: false}", ""},
		{"a list of strings", "trino", "{url: a, uri: b, catalogs: [lake]}", ""},
		{"unknown contract", "kafka", "{}", `unknown contract "kafka"; use one of database-server,`},
		{"unknown field", "s3", "{apiUrl: a, endpoint: b}", `"endpoint" is unknown; the contract has apiUrl, bucket,`},
		{"secret field", "s3", "{apiUrl: a, secretKey: hunter2}", `"secretKey" is secret`},
		{"absent", "hive", "{}", `"thriftUri" is required`},
		{"empty", "hive", `{thriftUri: ""}`, `"thriftUri" is required`},
		{"null is not filled", "database-server", "{host: db, dbName: shop, port: null}", `"port" is required`},
		{"enum", "database-server", "{host: db, dbName: shop, engine: hunter2}", "must be one of postgresql, mysql"},
		{"quoted number", "database-server", `{host: db, dbName: shop, port: "5432"}`, "must be of type integer"},
		{"fraction", "database-server", "{host: db, dbName: shop, port: 1.5}", "must be of type integer"},
		{"too low", "database-server", "{host: db, dbName: shop, port: 0}", "at least 1"},
		{"too high", "database-server", "{host: db, dbName: shop, port: 65536}", "at most 65535"},
		{"list item", "trino", "{url: a, uri: b, catalogs: [1]}", "must be a list of strings"},
		{"every fault is reported", "trino", "{}", "\"url\" is required; give it a value\ncontract trino: field \"uri\""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var fields map[string]any
			if err := yaml.Unmarshal([]byte(tt.fields), &fields); err != nil {
				t.Fatal(err)
			}
			got := ""
			if err := contracts.Validate(tt.contract, fields); err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") || strings.Contains(got, "hunter2") {
				t.Errorf("Validate() = %q, want %q and no value", got, tt.want)
			}
		})
	}
}

func TestValidateTakesGoTypes(t *testing.T) {
	if err := contracts.Validate("database-server", map[string]any{"host": "db", "dbName": "shop", "port": int32(3306)}); err != nil {
		t.Error(err)
	}
}

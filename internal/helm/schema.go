package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
)

const (
	schemaURL     = "file:///values.schema.json"
	maxSchemaSize = 16 << 20
	// schemaTimeout is Helm's.
	schemaTimeout = 15 * time.Second
	// skipHelmsValidation is because checkSchemas stands in for it.
	skipHelmsValidation = true
)

// schemaError lists what is wrong with the values, by chart.
type schemaError string

func (e schemaError) Error() string {
	return "values don't meet the specifications of the schema(s) in the following chart(s):\n" + string(e)
}

// checkSchemas gives the verdict and the words of Helm's own validation. That
// one cannot be used, because it lets a $ref read any file, such as a token.
func checkSchemas(c *chart.Chart, values map[string]any, loader schemaLoader) error {
	if problems := schemaProblems(c, values, loader); problems != "" {
		return schemaError(problems)
	}
	return nil
}

func schemaProblems(c *chart.Chart, values map[string]any, loader schemaLoader) (problems string) {
	if c.Schema != nil {
		if problem := schemaProblem(c.Schema, values, loader); problem != "" {
			problems = c.Name() + ":\n" + problem
		}
	}
	for _, sub := range c.Dependencies() {
		// Coalescing has refused anything but a map in a subchart's place.
		if own, ok := values[sub.Name()].(map[string]any); ok {
			problems += schemaProblems(sub, own, loader)
		}
	}
	return problems
}

func schemaProblem(text []byte, values map[string]any, loader schemaLoader) (problem string) {
	defer func() {
		if r := recover(); r != nil {
			problem = fmt.Sprint("unable to validate schema: ", r)
		}
	}()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err.Error()
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err.Error()
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return err.Error()
	}
	if err := compiled.Validate(values); err != nil {
		return strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n") + "\n"
	}
	return ""
}

// schemaLoader resolves a $ref that leads out of values.schema.json.
type schemaLoader struct {
	ctx   context.Context
	fetch func(ctx context.Context, url string) ([]byte, error)
}

func (l schemaLoader) Load(url string) (any, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "urn":
		return true, nil // as in Helm, it allows anything
	case "http", "https":
		if l.fetch == nil {
			l.fetch = FetchSchema
		}
		text, err := l.fetch(l.ctx, url)
		if err != nil {
			return nil, err
		}
		return jsonschema.UnmarshalJSON(bytes.NewReader(text))
	default:
		return nil, errors.New("a values schema may refer only to itself and to http or https URLs; move the definition into values.schema.json")
	}
}

// FetchSchema downloads a schema with no login, through the proxy that the environment names.
func FetchSchema(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxSchemaSize+1))
	if len(text) > maxSchemaSize {
		return nil, fmt.Errorf("the schema is larger than the limit of %d MiB", maxSchemaSize>>20)
	}
	return text, err
}

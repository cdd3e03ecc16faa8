package compat

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// jsonCommands are the questions whose answers are compared. API stands for the executor's address.
var jsonCommands = []string{
	"status", "status patched", "status held", "status waiting",
	"why patched", "why held", "why waiting", "why blocked",
	"graph", "graph -f testdata/stored.yaml", "connections", "lint -f testdata/proposed.yaml", "doctor", "version",
	"explain patched API", "explain patched replicas API", "explain values-from API",
	"plan patched API", "plan waiting API", "plan -f testdata/proposed.yaml API",
}

// answers returns the exit code of each of jsonCommands, and the fields and types that it prints.
func (s site) answers(cli version, w *cluster.Wheelhouse) facts {
	s.Helper()
	accounts, err := s.plane.Render(s.Context(), "api.yaml")
	must(s.T, err)
	s.apply(accounts)
	f := facts{}
	for _, command := range jsonCommands {
		args := strings.Replace(command, "API", "--api-address "+w.Serving("helm-executor")[0].API, 1) + " -o json"
		cmd := s.plane.Tool(s.Context(), cli.binary, strings.Fields(args)...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		var answer any
		if json.Unmarshal(out, &answer) != nil {
			s.Errorf("%s printed no JSON: %v\n%s%s", cmd, err, out, &stderr)
			continue
		}
		name := "wheelhouse " + strings.TrimSuffix(command, " API") + " -o json: "
		f[name+"the exit code"] = strconv.Itoa(cmd.ProcessState.ExitCode())
		f.addTypes(name, answer)
	}
	return f
}

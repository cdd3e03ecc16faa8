package stories

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestCaseSecretInURL(t *testing.T) {
	// The server refuses each as a label's value, and quotes it.
	pipelines := []string{
		`urlquery .`, `html .`, `js .`, `upper .`, `snakecase .`, `regexQuoteMeta .`, `urlJoin (dict "path" .)`,
		`toJson .`, `toRawJson .`, `toYaml .`, `toYamlPretty .`, `toToml (dict "k" .)`,
		`print "app:" . "!" | b64enc`, `b32enc .`, `printf "%x" .`, `sha256sum .`,
	}
	const secret = "Zebra/quokka+ &<'\"\\\x1b?Narwhal"
	var objects strings.Builder
	for i, pipeline := range pipelines {
		fmt.Fprintf(&objects, "---\n{{ if eq (int $.Values.pipeline) %d }}{{ with $.Values.password }}\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: dsn\n  labels:\n    dsn: {{ print \"db://(\" (%s) \")\" | quote }}\n{{ end }}{{ end }}\n", i, pipeline)
	}
	s := together(t, app.With("1.0.0", files{"templates/dsn.yaml": objects.String()}))
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@"}, data: {password: ` + base64.StdEncoding.EncodeToString([]byte(secret)) + `}}`)

	for i, pipeline := range pipelines {
		s.ssc("@-web", fmt.Sprintf(`{valuesFrom: [{kind: Secret, name: db, key: password, targetPath: password}], customvalues: {pipeline: %d}}`, i))
		message := s.says("SSC @-web", "Install", "ErrorInstallService", "db://(")
		_, shown, _ := strings.Cut(message, "db://(")
		shown, _, _ = strings.Cut(shown, `)"`)
		// Quotes, TOML's key and the start and end of the longer text in base64 may be left.
		if left := strings.NewReplacer("k = ", "", `\n`, "", "YXBwO", "", "E=", "", "IQ==", "").Replace(shown); strings.Trim(left, `\"'h`) != "***" {
			t.Errorf("%s shows %q in: %s", pipeline, shown, message)
		}
	}
	s.reported("@-web", "db://(***)")
	for place, text := range map[string]string{"status": s.field("SSC @-web", "status"), "Events": s.events("@-web"), "log": s.wheelhouse.Logs()} {
		if strings.Contains(strings.ToLower(text), "quokka") {
			t.Errorf("the secret is in the %s", place)
		}
	}
}

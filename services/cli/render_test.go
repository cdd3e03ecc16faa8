package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	openvoxExample = "../../deploy/examples/openvox.yaml"
	openvoxHeader  = "---\napiVersion: openvox.voxpupuli.org/v1alpha1\n"
	enrolment      = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: enrolment}\nstringData: {psk: hunter2}\n"
	bareConfig     = openvoxHeader + "kind: Config\nmetadata: {name: site}\nspec:\n  image: {repository: r, tag: t}\n"
)

// renderOpenVox runs the command on stdin and on whatever args name.
func renderOpenVox(stdin string, args ...string) (string, error) {
	var out strings.Builder
	cmd := renderCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{"openvox", "-f", "-"}, args...))
	err := cmd.Execute()
	return out.String(), err
}

func TestRenderOpenVoxPrints(t *testing.T) {
	server := openvoxHeader + "kind: Server\nmetadata: {name: canary}\nspec: {configRef: site, image: {repository: q, tag: u}, code: [{claimName: c}]}\n"
	database := "  databaseRef: db\n" + openvoxHeader + "kind: Database\nmetadata: {name: db}\n"
	tests := []struct {
		name, stdin string
		args        []string
		has, lacks  string
	}{
		{"values are hidden", enrolment, []string{openvoxExample}, `hidden: "Secret enrolment, key psk"`, "hunter2"},
		{"values are shown", enrolment, []string{"-f", openvoxExample, "--show-secrets"}, "value: hunter2", "hidden"},
		{"a Secret may be absent", "", []string{openvoxExample, "--allow-missing-secrets"}, "name: site-ca-autosign-policy", "hunter2"},
		{"an image override", bareConfig + server, []string{"--image-tag", "v", "--image-pull-secret", "s"}, "image: r:v\n#   pull policy: IfNotPresent\n#   pull secrets: s\n", "code:"},
		{"flags override a Server", bareConfig + server, []string{"--server", "canary", "--image-tag", "v"}, "image: q:v\n#   pull policy: IfNotPresent\n#   code: claim c at /etc/puppetlabs/code/environments\n", "r:t"},
		{"a Database's URL", bareConfig + database, []string{"--database-url", "db=https://db:1"}, "server_urls = https://db:1", "kind: Database"},
		{"a namespace", bareConfig, []string{"-n", "puppet"}, "namespace: puppet", "default"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			out, err := renderOpenVox(tt.stdin, tt.args...)
			if err != nil || !strings.Contains(out, tt.has) || strings.Contains(out, tt.lacks) {
				t.Errorf("error = %v; want output with %q and without %q:\n%.1500s", err, tt.has, tt.lacks, out)
			}
		})
	}
}

func TestRenderOpenVoxPrintsASharedSecretOnce(t *testing.T) {
	twin := strings.Replace(bareConfig, "site", "twin", 1) + "  authorityRef: site-ca\n"
	out, err := renderOpenVox(twin+enrolment, openvoxExample)
	for _, name := range []string{"site-config", "twin-config", "site-ca-autosign-policy"} {
		if n := strings.Count(out, "name: "+name+"\n"); n != 1 || err != nil {
			t.Errorf("%s is printed %d times (%v)", name, n, err)
		}
	}
}

func TestRenderOpenVoxRefuses(t *testing.T) {
	tests := []struct {
		stdin string
		args  []string
		want  string
	}{
		{enrolment, nil, "hold no Config"},
		{"", []string{openvoxExample}, `openvox.yaml:26: SigningPolicy "enrolled-hosts": spec.csrAttributes[0].valueFrom.secretKeyRef: there is no Secret "enrolment"`},
		{strings.Replace(enrolment, "enrolment", "enrolment, namespace: other", 1), []string{openvoxExample}, `there is one in namespace "other"`},
		{bareConfig + bareConfig, nil, "also defined at standard input:2"},
		{bareConfig + "  pupet: {}\n", nil, "spec.pupet: a Config has no such field"},
		{strings.Replace(bareConfig, "site", "../site", 1), nil, "metadata.name"},
		{strings.Replace(bareConfig, "v1alpha1", "v1", 1), nil, "write apiVersion: openvox.voxpupuli.org/v1alpha1"},
		{bareConfig + openvoxHeader + "kind: SigningPolicy\nmetadata: {name: p}\n", nil, "spec.certificateAuthorityRef: is required"},
		{bareConfig + openvoxHeader + "kind: SigningPolicies\n", nil, "and kind: SigningPolicy"},
		{bareConfig, []string{"--server", "gone"}, `no Server "gone"`},
		{bareConfig, []string{"--database-url", "gone=https://db"}, `no Database "gone"`},
		{bareConfig, []string{"--image-pull-policy", "Often"}, "use one of Always"},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			if out, err := renderOpenVox(tt.stdin, tt.args...); out != "" || err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("error = %v, with %d bytes of output", err, len(out))
			}
		})
	}
}

func TestRenderOpenVoxKeepsADirectoryCurrent(t *testing.T) {
	dir := t.TempDir()
	mode := func(name string) os.FileMode {
		info, err := os.Stat(filepath.Join(dir, "default", name))
		if err != nil {
			return 0
		}
		return info.Mode().Perm()
	}
	if _, err := renderOpenVox(enrolment, openvoxExample, "-o", dir+"/"); err != nil {
		t.Fatal(err)
	}
	if got := mode("site-report-webhook/report-webhook.yaml"); got != 0o600 {
		t.Errorf("mode of a Secret's file = %o, want 600", got)
	}
	if _, err := renderOpenVox(bareConfig+"  logging: {level: LOUD}\n", "-o", dir); err == nil || mode("site-config/routes.yaml") == 0 {
		t.Errorf("a refused Config gave %v, and must leave the files alone", err)
	}
	if _, err := renderOpenVox(bareConfig, "-o", dir); err != nil {
		t.Fatal(err)
	}
	if mode("site-config/routes.yaml") != 0 || mode("site-report-webhook") != 0 || mode("site-config/puppet.conf") == 0 {
		t.Error("want puppet.conf, and neither routes.yaml nor the report Secret")
	}
}

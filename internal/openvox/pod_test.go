package openvox

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

func TestPodImageAndCode(t *testing.T) {
	const image = "image: {repository: r, tag: t, pullSecrets: [{name: a}, {name: b}]}, "
	const code = image + "code: [{image: c, imagePullSecret: s, environment: prod}, {claimName: v, mountPath: /etc/puppetlabs/code//modules/}]"
	tests := []struct{ name, config, server, want string }{
		{"the Config's own", image, "", "{r:t IfNotPresent [a b]}"},
		{"the defaults", "image: {}", "", "{ghcr.io/slauger/openvox-server:latest IfNotPresent []}"},
		{"a Server's tag on the default repository", "image: {}", "image: {tag: u}", "{ghcr.io/slauger/openvox-server:u IfNotPresent []}"},
		{"a tag alone", image, "image: {tag: u}", "{r:u IfNotPresent [a b]}"},
		{"a repository alone", image, "image: {repository: q, pullSecrets: []}", "{q:t IfNotPresent [a b]}"},
		{"the Config's policy", "image: {repository: r, tag: t, pullPolicy: Never}", "image: {tag: u}", "{r:u Never []}"},
		{"the Server's policy", "image: {repository: r, tag: t, pullPolicy: Never}", "image: {pullPolicy: Always}", "{r:t Always []}"},
		{"pull secrets are replaced, and those of code added", code, "image: {pullSecrets: [{name: x}]}",
			"{r:t IfNotPresent [x s]} /etc/puppetlabs/code/environments/prod /etc/puppetlabs/code/modules"},
		{"a Server's code replaces the Config's", code, "code: [{image: d, imagePullSecret: a}]", "{r:t IfNotPresent [a b]} /etc/puppetlabs/code/environments"},
		{"a pure CA mounts no code", code, "ca: true, server: false", "{r:t IfNotPresent [a b]}"},
		{"another environmentPath", image + "puppet: {environmentPath: /srv/envs/}, code: [{claimName: v, environment: e}]", "", "{r:t IfNotPresent [a b]} /srv/envs/e"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			pod, err := mustRender(t, object("Config", "site", tt.config)).Pod(parse(t, object("Server", "s", tt.server))[0], v1alpha1.ImageSpec{})
			got := fmt.Sprint(pod.Image)
			for _, mount := range pod.Code {
				got += " " + mount.Path
			}
			if got != tt.want || err != nil {
				t.Errorf("pod = %s, %v; want %s", got, err, tt.want)
			}
		})
	}
}

func TestRefusedCode(t *testing.T) {
	for code, want := range map[string]string{
		"{image: i, claimName: c}": "exactly one of image and claimName",
		"{}":                       "exactly one of image and claimName",
		"{image: i, environment: e, mountPath: /etc/puppetlabs/code/x}":                           "at most one of environment and mountPath",
		"{image: i}, {image: j, environment: e}":                                                  "code[0]: with more than one entry",
		"{image: i, environment: e}, {image: j, environment: e}":                                  "code[1]: mounts at",
		"{image: i, environment: e}, {image: j, mountPath: /etc/puppetlabs/code/environments/e/}": "code[1]: mounts at",
		"{image: i, mountPath: /etc/puppetlabs/code2}":                                            "use a path under",
		"{image: i, mountPath: /etc/puppetlabs/code/../puppet}":                                   "use a path under",
		"{image: i, environment: ..}":                                                             "name of one directory",
		"{image: " + strings.Repeat("i", 513) + "}":                                               "longer than 512",
		strings.Repeat("{image: i},", 65):                                                         "at most 64",
	} {
		if p := onlyProblem(t, config("code: ["+code+"]")); !strings.Contains(p.String(), want) {
			t.Errorf("code %.80s: problem = %s, want %q", code, p, want)
		}
	}
	if p := onlyProblem(t, config("code: [{image: i}], puppet: {environmentPath: $codedir/e}")); !strings.Contains(p.Detail, "plain absolute path") {
		t.Errorf("problem = %s, want one about environmentPath", p)
	}
}

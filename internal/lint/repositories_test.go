package lint

import (
	"strings"
	"testing"
)

func TestRepositoriesInGit(t *testing.T) {
	const url = "url: 'https://git.example.test/a.git'"
	pinned := "---\n{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: a}, " +
		"spec: {mode: auto, reponame: git, chart: a, namespace: a, version: 'sha256:" + strings.Repeat("0", 64) + "'}}"
	for _, tt := range []struct{ spec, more, want string }{
		{spec: "url: 'git@git.example.test:team/a.git', git: {path: ./charts/, ref: {semver: 1.x}}"},
		{spec: url + ", git: {}"},
		{spec: url, want: "add spec.git"},
		{spec: "url: 'file:///srv/a.git', git: {}", want: "spec.url: the URL must begin"},
		{spec: url + ", git: {path: a/../..}", want: "spec.git.path leaves"},
		{spec: url + ", git: {ref: {semver: newest}}", want: "spec.git.ref.semver"},
		{spec: url + ", git: {ref: {commit: abc1234}}", want: "40 hex digits"},
		{spec: url + ", git: {ref: {branch: a, tag: b}}", want: "only one of"},
		{spec: url + ", git: {}, insecure: true", want: "does not apply to Git"},
		{spec: url + ", git: {}", more: pinned, want: "no digest to pin"},
	} {
		got := findingsIn(t, map[string]string{"a.yaml": "{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: git}, spec: {" + tt.spec + "}}\n" + tt.more})
		if !strings.Contains(got, tt.want) || tt.want == "" && got != "[]" {
			t.Errorf("%s gives %s, want %q", tt.spec, got, tt.want)
		}
	}
}

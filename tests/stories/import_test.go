package stories

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func (s *story) saved(name, content string) string {
	path := filepath.Join(s.TempDir(), name)
	s.must(os.WriteFile(path, []byte(s.fill(content)), 0o700))
	return path
}

// takesOver applies an import, and checks that its releases get no revision, no write and no Pod.
func (s *story) takesOver(imported answer, configs map[string]string) {
	s.Helper()
	since := time.Now()
	s.cli(0, "lint -f -", imported.out)
	_, err := plane.Kubectl(s.Context(), imported.out, "apply", "--server-side", "-f", "-")
	s.must(err)
	for name, release := range configs {
		s.ready(name)
		s.historyIs(release, "1:deployed")
	}
	for _, write := range s.writes(since) {
		if write.Object.Resource != "namespaces" {
			s.Fatalf("the take-over wrote %s", write)
		}
	}
}

// It runs alone, since an import looks in every repository of the cluster.
func TestTenHelmReleasesMoveInUntouched(t *testing.T) {
	s := alone(t, cluster.Layout{})
	s.publish(app)
	chart, configs := s.packed(app), map[string]string{"@-@-r0": "@-r0", "@-b-@-r0": "@-b/@-r0"}
	for i := range 9 {
		s.helm(fmt.Sprintf(`install @-r%d %s --create-namespace --set password=pass-%[1]d,big=10000000,greeting=null --set-string on=yes,zero=010`, i, chart))
		if name := fmt.Sprint("@-r", i); i > 0 {
			configs[name] = name
		}
	}
	s.helm("install @-r0 " + chart + " --namespace @-b --create-namespace")

	s.cli(2, "import helm -n @-b --repo "+s.repo.URL+"/nothing @-r0 @-typo").shows("@-typo: there is no such release")
	repos := s.saved("repositories.yaml", "\ufeffrepositories:\r\n- {name: \"@_Charts\", url: \""+s.repo.URL+"\", username: me, password: mine}\r\n")
	secret := s.cli(0, "import helm -n @ @-r8 --values-to-secret --system-namespace @ --repository-config "+repos).hides("customvalues").shows("@-r8-wheelhouse-values")
	s.takesOver(secret, map[string]string{"@-r8": "@-r8"})
	s.takesOver(s.cli(0, "import helm @-r0 @-r1 @-r2 @-r3 @-r4 @-r5 @-r6 @-r7 @-r8").shows("imported: 9", "password: pass-3", "@/@-r8: has the service config"), configs)
	s.eventually(func() error { return s.compare("Deployment @-r0", "status.readyReplicas", "1") })
	s.ran("@-r", 9)
}

func fluxCRD(group, version, kind, plural string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s.toolkit.fluxcd.io},
  spec: {group: %[1]s.toolkit.fluxcd.io, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s},
    versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, version, kind, plural)
}

// follows runs the commands among an import's steps that hold a word, and reports whether all succeeded.
func (a answer) follows(word string) bool {
	script := "true"
	for line := range strings.Lines(a.notes) {
		if strings.Contains(line, "kubectl -n") && strings.Contains(line, " "+word+" ") {
			script += " && " + strings.TrimSpace(line)
		}
	}
	cmd := exec.CommandContext(a.Context(), "sh", "-c", script)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+plane.Kubeconfig, "KUBECACHEDIR="+a.TempDir())
	out, err := cmd.CombinedOutput()
	a.Logf("%s: %v\n%s", word, err, out)
	return err == nil
}

// Flux does not run here. The Helm CLI leaves what it would: its labels on every
// object, a digest in an OCI chart's version, and the record beside the HelmRelease.
func TestFluxReleasesMoveInUntouched(t *testing.T) {
	s := together(t)
	oci := begin(t, s.wheelhouse, nil) // for a second server
	s.publish(app)
	registry, _ := oci.registry(app.With("1.2.0", nil))
	s.apply(fluxCRD("helm", "v2", "HelmRelease", "helmreleases"))
	s.apply(fluxCRD("source", "v1", "HelmRepository", "helmrepositories"))
	s.apply(fluxCRD("source", "v1beta2", "OCIRepository", "ocirepositories"))
	s.apply(fluxCRD("kustomize", "v1", "Kustomization", "kustomizations"))
	s.namespace("@")
	s.namespace("@-flux")
	likeFlux := " --post-renderer " + s.saved("flux.sh", "#!/bin/sh\nsed -e 's|^metadata: {|&labels: {helm.toolkit.fluxcd.io/name: x}, |' -e s/example.test.app/mirror.test/\n")
	s.helm("install @-db " + s.packed(app) + likeFlux + " --set password=from-a-secret,greeting=hi")
	s.helm("install @-shop " + s.packed(app.With("1.2.0+0123456789ab", nil)))
	record := s.get("Secret sh.helm.release.v1.@-shop.v1")
	s.delete("Secret " + record.GetName())
	record.SetNamespace(s.id + "-flux")
	record.SetResourceVersion("")
	s.must(plane.Client.Create(s.Context(), record))

	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(`
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@"}, stringData: {pw: from-a-secret}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: "@-http", namespace: "@-flux"}, spec: {url: "`+s.repo.URL+`", interval: 1h0m0s}}
---
{apiVersion: source.toolkit.fluxcd.io/v1beta2, kind: OCIRepository, metadata: {name: "@-oci", namespace: "@-flux"}, spec: {url: "`+registry+`/app", insecure: true, ref: {semver: 1.x}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: "@-db", namespace: "@", labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: "@-flux"}}
spec:
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: "@-http", namespace: "@-flux"}}}
  values: {greeting: hi}
  valuesFrom: [{kind: Secret, name: db, valuesKey: pw, targetPath: password}]
  postRenderers: [{kustomize: {images: [{name: example.test/app, newName: mirror.test}]}}]
  upgrade: {force: true, disableWait: true, preserveValues: true, remediation: {retries: 3}}
  test: {enable: true}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: "@-flux"}
spec: {targetNamespace: "@", chartRef: {kind: OCIRepository, name: "@-oci"}, dependsOn: [{name: "@-db", namespace: "@"}]}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: remote, namespace: "@"}, spec: {kubeConfig: {secretRef: {name: far}}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: "@-flux"}, spec: {}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: umbrella, namespace: "@"}, spec: {}}
`))
	})

	s.helm("install umbrella " + s.packed(chartserver.Chart{Name: "umbrella", Version: "1.0.0", Files: files{
		"templates/child.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: child}\nspec: {}\n",
	}}))

	s.cli(2, "import helm -n @ @-db").shows("installed by Flux")
	imported := s.cli(2, "import flux").shows("imported: 2", "@/remote: spec.kubeConfig", "no counterpart for spec.upgrade.preserveValues", "tests: run", `wait: "false"`, `force: "true"`,
		`Flux followed "1.x"`, "onFailure: rollback", "dependency: - @-db", "@/umbrella: its chart makes HelmReleases (child)").hides("it will be upgraded")
	_, err := kube.Decode(imported.out)
	s.must(err)
	last := -1
	for _, step := range []string{"patch kustomizations", "patch helmreleases", "kubectl apply", "delete helmreleases"} {
		at := strings.Index(imported.notes, step)
		if at <= last {
			t.Fatalf("%q is missing or too early in:\n%s", step, imported.notes)
		}
		last = at
	}

	// One namespace after the other, by the printed steps.
	db := s.cli(0, "import flux -n @ @-db")
	if db.follows("delete") || !db.follows("patch") {
		t.Fatal("want no deletion before the suspension, and then a suspension")
	}
	s.must(s.holds(s.kubectl("-n @-flux get kustomizations apps -o yaml --show-managed-fields"), "suspend: true", "manager: flux-client-side-apply"))
	s.takesOver(db, map[string]string{"@-db": "@-db"})
	s.cli(0, "import flux -n @-flux").shows("dependency: - @-db").hides("is gone")
	if !db.follows("delete") {
		t.Fatal("the suspended HelmRelease was not deleted")
	}
	s.takesOver(s.cli(0, "import flux -n @-flux").shows("dependency: - @-db", "@/@-db is gone"), map[string]string{"@-shop": "@-shop"})
	s.ran("@-", 2)
}

package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

func argoCRD(kind, plural string) string {
	return strings.ReplaceAll(fluxCRD("argo", "v1alpha1", kind, plural), "argo.toolkit.fluxcd.io", "argoproj.io")
}

// argoApplication gives an Application with the finalizer that deletes its objects. spec and status are fields in flow style.
func argoApplication(name, metadata, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: %q, namespace: "@-argo", finalizers: [resources-finalizer.argocd.argoproj.io], %s},
  spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: "@"}, %s}, status: {%s}}`, name, metadata, spec, status)
}

// syncs does what Argo CD does with a chart: it applies the output of helm template, and leaves no record.
func (s *story) syncs(release string, chart chartserver.Chart, flags string) {
	s.Helper()
	manifest := s.helm("template --no-hooks " + release + " " + s.packed(chart) + " " + flags)
	_, err := plane.Kubectl(s.Context(), manifest, "apply", "--namespace", s.id, "--field-manager", "argocd-controller", "-f", "-")
	s.must(err)
}

// Argo CD does not run here. Its objects are as its API defines them.
func TestArgoCDApplicationsAreAdoptedInPlace(t *testing.T) {
	s := together(t)
	deployment := strings.Replace(app.Files["templates/deployment.yaml"], "    metadata:\n", "    metadata:\n      annotations: {checksum/secret: {{ randAlpha 8 }} }\n", 1)
	shop := app.With("1.2.0", files{
		"values-prod.yaml":          "tag: from-the-chart\nreplicas: 3\n",
		"templates/deployment.yaml": deployment,
		"templates/random.yaml":     "{apiVersion: v1, kind: Secret, metadata: {name: generated}, stringData: {root.password: {{ randAlpha 16 }}, user: admin}}",
		"templates/limit.yaml":      `{apiVersion: v1, kind: ConfigMap, metadata: {name: limit}, data: {bytes: "{{ .Values.bytes }}"}}`,
		"templates/install.yaml":    hook("pre-install", "pre-upgrade"),
		"templates/presync.yaml":    "{{ if not .Values.synced }}" + job("presync", "presync", "argocd.argoproj.io/hook: PreSync") + "{{ end }}",
	})
	s.publish(shop, shop.With("1.3.0", nil), app)
	registry, _ := begin(t, s.wheelhouse, nil).registry(app)
	repo := s.git()
	tree := files{"charts/app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "env/prod.yaml": "\ufefftag: from-git\r\n"}
	for name, text := range app.Files {
		tree["charts/app/"+name] = text
	}
	synced := repo.commit("Add the chart", tree)
	repo.commit("Change what has not been synced", files{"env/prod.yaml": "tag: later", "charts/app/templates/later.yaml": configMap("later", "")})
	repo.server.RequireToken("git-token")

	s.exposeAPI()
	s.namespace("@")
	s.namespace("@-argo")
	s.apply(argoCRD("Application", "applications"))
	s.apply(argoCRD("ApplicationSet", "applicationsets"))
	s.syncs("@-store", shop, `--set synced=true,tag=from-the-chart,replicas=2,bytes=10000000,password=hunter2 --set-string greeting=@-shop\,$5`)
	s.patch("ConfigMap @-store", `data: {values: "as Argo CD rendered it"}`)
	s.syncs("@-oci", app, "--set tag=from-git")
	s.syncs("@-git", app, "--set tag=from-git")
	s.helm("install @-old " + s.packed(app))

	const inSync = `sync: {status: Synced, revision: 1.0.0}`
	plain := `source: {repoURL: "` + s.repo.URL + `", chart: app, targetRevision: 1.0.0}`
	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(strings.Join([]string{
			`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all, namespace: "@-argo"}, spec: {preservedFields: {annotations: [mine]}}}`,
			argoApplication("@-root", "", `source: {repoURL: "`+repo.URL+`", path: apps}`, `sourceType: Directory, resources: [{group: argoproj.io, kind: ApplicationSet, namespace: "@-argo", name: all}]`),
		}, "\n---\n")))
	})
	owner := `ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: all, uid: ` + s.kubectl("-n @-argo get applicationset all -o jsonpath={.metadata.uid}") + `}]`
	s.apply(strings.Join([]string{
		`{apiVersion: v1, kind: Secret, metadata: {name: git, namespace: "@-argo", labels: {argocd.argoproj.io/secret-type: repo-creds}},
  stringData: {url: "` + strings.TrimSuffix(repo.URL, "/platform.git") + `", name: "@-git", username: git, password: git-token}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: oci, namespace: "@-argo", labels: {argocd.argoproj.io/secret-type: repository}},
  stringData: {url: "` + strings.TrimPrefix(registry, "oci://") + `", name: "@-oci", insecureOCIForceHttp: "true"}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: http, namespace: "@-argo", labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {url: "` + s.repo.URL + `", name: "@-http"}}`,
		argoApplication("@-shop", owner, `source: {repoURL: "`+s.repo.URL+`/", chart: app, targetRevision: 1.x, helm: {
    releaseName: "@-store", valueFiles: [values-prod.yaml, gone.yaml], ignoreMissingValueFiles: true, values: "tag: ignored", valuesObject: {password: hunter2, replicas: 2},
    parameters: [{name: bytes, value: "10000000"}, {name: greeting, value: "$ARGOCD_APP_NAME,$$5", forceString: true}]}},
  ignoreDifferences: [{kind: ConfigMap, name: "@-store", jqPathExpressions: [.data.values, ".data[]"]}]`,
			`sync: {status: OutOfSync, revision: 1.3.0}, history: [{revision: 1.2.0}], resources: [{kind: ConfigMap, name: stray}]`),
		argoApplication("@-oci", "", `sources: [{repoURL: "`+repo.URL+`", ref: values},
  {repoURL: "`+strings.TrimPrefix(registry, "oci://")+`", chart: app, targetRevision: 1.0.0, helm: {valueFiles: [$values/env/prod.yaml]}}]`, `sync: {status: Synced, revisions: ["`+synced+`", 1.0.0]}`),
		argoApplication("@-git", "", `source: {repoURL: "`+repo.URL+`", path: charts/app, targetRevision: main, helm: {valueFiles: [../../env/prod.yaml]}}`, `sourceType: Helm, sync: {status: Synced, revision: "`+synced+`"}`),
		argoApplication("@-old", "", plain, inSync),
		argoApplication("@-never", "", plain, "sync: {status: OutOfSync, revision: 1.0.0}"),
		strings.Replace(argoApplication("@-far", "", plain, inSync), "kubernetes.default.svc", "127.0.0.1:1", 1),
	}, "\n---\n"))

	imported := s.cli(2, "import argocd -n @ --system-namespace @").shows(
		"imported: 3, left out: 4", "@/@-root: it has no Helm source", "@/@-old: Helm has a record", "@/@-never: its status does not say", "@/@-far: its destination is another cluster",
		`spec.version is the running 1.2.0, so that nothing moves; Argo CD followed "1.x"`, "the content of $values/env/prod.yaml is copied", "pinned to the commit that runs",
		"Secret @/generated other content at /data/root.password,", "drops the hooks that only Argo CD knows (Job @/@-store-presync)", "no release: ConfigMap stray", "ignoreDifferences[0]",
		`"annotations":["mine","argocd.argoproj.io/skip-reconcile"]`, "annotate --overwrite applications.argoproj.io/@-root", "wheelhouse approve @-store")
	if strings.Contains(imported.notes, "hunter2") || strings.Contains(imported.notes, "git-token") {
		t.Fatalf("the notes hold a value:\n%s", imported.notes)
	}
	s.cli(0, "lint -f -", imported.out)

	releases := []string{"@-store", "@-oci", "@-git"}
	running := func() (content string) {
		for _, name := range releases {
			content += fmt.Sprintln(s.get("Deployment "+name).GetUID(), s.get("Deployment " + name).Object["spec"], s.get("ConfigMap " + name).Object["data"], s.get("Secret " + name).Object["data"])
		}
		return content + fmt.Sprintln(s.get("Secret generated").Object["data"], s.get("ConfigMap limit").Object["data"])
	}
	before := running()
	untouched := func() {
		t.Helper()
		if now := running(); now != before {
			t.Fatalf("the objects were\n%s\nand are\n%s\nafter\n%s", before, now, imported.out)
		}
		for _, object := range []string{"Job @-store-pre-install", "Job @-store-presync", "ConfigMap later"} {
			s.lacks(object)
		}
	}

	if imported.follows("delete") {
		t.Fatal("the steps delete an Application that Argo CD still acts on")
	}
	if !imported.follows("--overwrite") || !imported.follows("patch") {
		t.Fatal("a step failed")
	}
	_, err := plane.Kubectl(s.Context(), imported.out, "apply", "--server-side", "-f", "-")
	s.must(err)
	for _, name := range releases {
		s.says("SSC "+name, "Ready", "WaitingApproval")
		s.cli(0, "approve "+name+viaAPI, "y\n").shows("+ meta.helm.sh/release-name: "+name, "0 to create").hides("Restarts", "Hook:")
		s.ready(name)
		s.historyIs(name, "1:deployed")
	}
	untouched()
	if !imported.follows("delete") {
		t.Fatal("the Applications were not deleted")
	}

	// The last step makes no revision, and drift repair keeps the generated password too.
	s.patch("SSC @-store", "spec: {approval: null, extraargs: {take-ownership: null, no-hooks: null}}")
	s.ready("@-store")
	s.cli(0, "reconcile @-store")
	s.settled("@-store")
	s.historyIs("@-store", "1:deployed")
	untouched()
	s.cli(2, "import argocd @-nothing").shows("there is no such release")
}

package stories

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

const (
	install    = "install --system-namespace @ "
	configsCRD = "CRD shturvalserviceconfigs.ops.shturval.tech"
)

func TestInstallFromTheBinaryAlone(t *testing.T) {
	newPlane(t)
	s := begin(t, &cluster.Wheelhouse{}, nil)
	s.cli(0, "install --system-namespace @-elsewhere --crds-only")
	s.cli(1, install+"--crds-only").shows("its Helm release is @-elsewhere/shturval-services-crds; pass --take-ownership")
	s.kubectl("delete crd --all")

	// Neither chart is written unless both would be.
	s.cli(1, install).shows("--image")
	s.cli(1, install+"--image example.test/wheelhouse:one -f -", "replicaCount: many").shows("replicaCount")
	s.cli(1, install+"--image example.test/wheelhouse:one -f -", "tolerations: [{operator: Perhaps}]").shows("Perhaps")
	s.lacks(configsCRD)

	const executor, image = "Deployment shturval-services-helm-executor", "spec.template.spec.containers.0.image"
	s.cli(0, install+"--openvox-crds=false --image example.test:5000/wheelhouse:one -f -", "\ufeffreplicaCount: 2\r\n").shows("shturval-services is ready")
	s.has(executor, image, "example.test:5000/wheelhouse:one")
	s.has(executor, "status.readyReplicas", "2")

	s.cli(0, install+"--image example.test/wheelhouse --timeout 0").shows("as revision 2").hides("is ready")
	s.has(executor, image, "example.test/wheelhouse:0.1.0")
	s.has(executor, "spec.replicas", "2")

	s.helm("upgrade shturval-services " + ownChart + " --reuse-values --set single=true")
	s.cli(1, install+"--image example.test/wheelhouse:cannot-pull --timeout 1s").shows("it is deployed, but Deployment @/shturval-services-all")
	s.cli(0, install+"--image example.test/wheelhouse:two --reset-values")
	s.has(executor, "spec.replicas", "1")
	s.goes("Deployment shturval-services-all")
	s.lacks("CRD configs.openvox.voxpupuli.org")

	const later = `{op: add, path: /spec/versions/%d/schema/openAPIV3Schema/properties/spec/properties/valuesFrom/items/properties/later, value: {type: string}}`
	s.patch(configsCRD, fmt.Sprintf("["+later+", "+later+"]", 0, 1))
	s.cli(1, install+"--crds-only").shows("spec.valuesFrom.later", "use a newer wheelhouse")
}

// serveAsUser runs `serve all` with no flag for its folders, as a user who is not root. It returns that user's cache folder.
func (s *story) serveAsUser() (home string) {
	built, err := parts.Wheelhouse(s.Context())
	s.must(err)
	home, err = os.MkdirTemp("", "wheelhouse-home-")
	s.must(err)
	s.Cleanup(func() { _ = os.RemoveAll(home) })
	binary, kubeconfig := filepath.Join(home, "program"), filepath.Join(home, "kubeconfig")
	s.must(exec.CommandContext(s.Context(), "cp", built, binary).Run())
	s.must(os.WriteFile(kubeconfig, []byte(s.kubectl("config view --raw --flatten")), 0o600))
	args := []string{binary, "serve", "all", "--kubeconfig", kubeconfig, "--namespace", s.id, "--health-probe-bind-address", "0"}
	if os.Getuid() == 0 {
		s.must(exec.CommandContext(s.Context(), "chown", "-R", "65534", home).Run())
		args = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep"}, args...)
	}
	laptop := plane.NewProcess("all", args...)
	laptop.Env = []string{"XDG_CACHE_HOME=" + home, "TMPDIR=" + home}
	s.must(laptop.Start())
	s.Cleanup(laptop.Kill)
	return home
}

func TestTheCRDsAreEnoughForALaptopAndASelfUpdateTakesOver(t *testing.T) {
	newPlane(t)
	s := begin(t, &cluster.Wheelhouse{}, nil)
	s.publish(app)
	g := s.git()
	head := g.commit("Start", files{"staging/repo.yaml": g.repoFile(), "staging/web.yaml": configFile("@-web", ``), "production/web.yaml": "not read"})
	s.cli(1, install+"--crds-only --path staging").shows("--path needs --source")
	s.cli(1, install+"--crds-only --source file:///srv/platform").shows("--source:")
	s.cli(0, install+"--crds-only --path staging/ --source "+g.URL).shows("wheelhouse wait source/platform")
	s.lacks("Deployment shturval-services-helm-executor")

	cache := s.serveAsUser()
	s.cli(0, "wait source/platform --commit "+head)
	s.ready("@-web")
	s.cli(1, "plan -f - --system-namespace @", configFile("@-web", ``)).shows("--local")
	s.cli(2, "plan -f - --local", configFile("@-web", `customvalues: {replicas: 3}`)).shows("+ replicas: 3")
	_, err := os.Stat(filepath.Join(cache, "wheelhouse", "repositories.yaml"))
	s.must(err)

	const withImage = install + "--image example.test/wheelhouse"
	s.cli(0, withImage+" -f -", "services: {admission: {enabled: false}}")
	chart, err := loader.Load(ownChart)
	s.must(err)
	archive, err := chartutil.Save(chart, t.TempDir())
	s.must(err)
	packedChart{path: archive, name: chart.Name(), version: chart.Metadata.Version}.publish(s)
	s.running("shturval-services", "chart: shturval-services\nversion: "+chart.Metadata.Version+"\ncustomvalues: "+s.helm("get values shturval-services -o json"))
	s.historyIs("shturval-services", "1:deployed")
	s.cli(1, withImage).shows("the service config shturval-services manages it")
	s.patch("SSC shturval-services", `spec: {mode: manual}`)
	s.cli(0, withImage).shows("shturval-services 0.1.0 as revision 2")
}

// Package cluster runs a real, throwaway Kubernetes control plane on loopback:
// etcd, kube-apiserver and kube-controller-manager, with wheelhouse's CRDs and
// a stand-in for the kubelet. It never reads the user's own kubeconfig.
package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// Cluster is a running control plane.
type Cluster struct {
	// Dir holds everything of the cluster, the logs included.
	Dir string
	// Kubeconfig is an administrator's.
	Kubeconfig string
	// AuditedKubeconfig is another administrator's, whose requests Audit has.
	AuditedKubeconfig string
	Client            *kube.Client
	Kubelet           *Kubelet
	// Audit has the requests that wheelhouse made.
	Audit     *Audit
	APIServer *Process
	// EtcdURL reaches the store itself, whose revisions order all writes.
	EtcdURL string
	// Binary, if set, is the file that StartWheelhouse runs in place of the one that it builds.
	Binary string
	// Source, if set, is a checkout whose charts give the CRDs and the rights, in place of this one's.
	Source string

	address   string
	etcd      *Process
	manager   *Process
	clientCA  certs.Pair
	processes []*Process
	rights    rights
}

// Start starts a control plane.
func Start(ctx context.Context) (*Cluster, error) { return StartFrom(ctx, "") }

// StartFrom starts a control plane whose Source is set from the beginning.
func StartFrom(ctx context.Context, source string) (_ *Cluster, err error) {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	if err := parts.Ensure(ctx, os.Stderr); err != nil {
		return nil, err
	}
	c := &Cluster{Source: source, address: FreeAddress()}
	if c.Dir, err = os.MkdirTemp("", "wheelhouse-cluster-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	if err := c.startAPIServer(ctx); err != nil {
		return nil, err
	}
	// Before the garbage collector starts, since it looks for new kinds only now and then.
	if err := c.InstallCRDs(ctx); err != nil {
		return nil, err
	}
	c.manager = c.NewProcess("kube-controller-manager", "kube-controller-manager",
		"--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000",
		"--service-account-private-key-file", c.path("sa.key"), "--root-ca-file", c.path("certs/apiserver.crt"),
		// The stand-in binds claims, and there are no nodes to look after.
		"--controllers=*,-persistentvolume-binder-controller,-node-lifecycle-controller,-horizontal-pod-autoscaler-controller")
	if err := c.manager.Start(); err != nil {
		return nil, err
	}
	if c.Kubelet, err = startKubelet(c.Client); err != nil {
		return nil, err
	}
	return c, c.manager.await(ctx, func() error {
		_, err := c.Kubectl(ctx, "", "get", "serviceaccount", "default")
		return err
	})
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// NewProcess describes a program that ends with the cluster. It does not start it.
func (c *Cluster) NewProcess(name string, args ...string) *Process {
	p := &Process{Name: name, Log: c.path(fmt.Sprintf("%02d-%s.log", len(c.processes), name)), Args: args}
	if slices.Contains(parts.Needed, name) {
		p.Env = []string{"GOGC=300"} // the control plane takes most of a test's CPU, and memory is plenty
	}
	c.processes = append(c.processes, p)
	return p
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	clients, peers := "http://"+FreeAddress(), "http://"+FreeAddress()
	c.EtcdURL = clients
	c.etcd = c.NewProcess("etcd", "etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)

	admin, operator := rand.Text(), rand.Text()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.Audit, c.Kubeconfig, c.AuditedKubeconfig = &Audit{path: c.path("audit.log")}, c.path("kubeconfig"), c.path("operator.kubeconfig")
	_, port, _ := net.SplitHostPort(c.address)
	c.APIServer = c.NewProcess("kube-apiserver", "kube-apiserver", "--etcd-servers", clients, "--cert-dir", c.path("certs"),
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--service-account-key-file", c.path("sa.key"), "--service-account-signing-key-file", c.path("sa.key"),
		"--service-account-issuer", "https://kubernetes.default.svc", "--token-auth-file", c.path("tokens.csv"),
		"--client-ca-file", c.path("clients.crt"), "--authorization-mode", "RBAC", "--allow-privileged", "--service-cluster-ip-range", "10.96.0.0/16",
		// A webhook's Service then has no endpoint to dial, so no request leaves loopback.
		"--enable-aggregator-routing",
		// OpenShift runs this plugin, so the chart's roles must be enough for it.
		"--enable-admission-plugins", "OwnerReferencesPermissionEnforcement",
		"--audit-policy-file", c.path("audit.yaml"), "--audit-log-path", c.Audit.path, "--audit-log-maxsize", "100000")
	err = errors.Join(
		c.trustClients(c.path("clients.crt")),
		os.WriteFile(c.path("sa.key"), key, 0o600),
		os.WriteFile(c.path("audit.yaml"), []byte(auditPolicy), 0o600),
		os.WriteFile(c.path("tokens.csv"), fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,wheelhouse,wheelhouse,system:masters\n", admin, operator), 0o600),
		c.WriteKubeconfig(c.Kubeconfig, admin), c.WriteKubeconfig(c.AuditedKubeconfig, operator),
		c.etcd.Start(), c.APIServer.Start(),
	)
	if err != nil {
		return err
	}
	return c.awaitAPIServer(ctx)
}

// RestartAPIServer kills the API server, and returns once it is back. The
// controllers and the kubelet's stand-in start anew too: their watches would
// otherwise back off for up to a minute, and no Pod would start meanwhile. The
// stand-in forgets its decrees.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.killAPIServer()
	return c.resumeAPIServer(ctx)
}

// StopControllers ends kube-controller-manager, for a test that needs only the API server.
func (c *Cluster) StopControllers() { c.manager.Kill() }

func (c *Cluster) killAPIServer() {
	c.APIServer.Kill()
	c.manager.Kill()
	c.Kubelet.stop()
}

func (c *Cluster) resumeAPIServer(ctx context.Context) error {
	if err := c.APIServer.Start(); err != nil {
		return err
	}
	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	kubelet, err := startKubelet(c.Client)
	if err != nil {
		return err
	}
	c.Kubelet = kubelet
	return c.manager.Start()
}

// awaitAPIServer returns once the API server is ready.
func (c *Cluster) awaitAPIServer(ctx context.Context) error {
	return c.APIServer.await(ctx, func() error {
		config, err := kube.LoadConfig(c.Kubeconfig)
		if err != nil {
			return err
		}
		probe, err := discovery.NewDiscoveryClientForConfig(config)
		if err == nil {
			err = probe.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		}
		if err == nil && c.Client == nil {
			c.Client, err = kube.NewClient(config, "test")
		}
		return err
	})
}

// WriteKubeconfig writes a kubeconfig that logs in with a token.
func (c *Cluster) WriteKubeconfig(path, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: "https://" + c.address, CertificateAuthority: c.path("certs/apiserver.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}

// root is the checkout whose charts are used.
func (c *Cluster) root() (string, error) {
	if c.Source != "" {
		return c.Source, nil
	}
	return parts.Root()
}

// InstallCRDs applies the CRD chart.
func (c *Cluster) InstallCRDs(ctx context.Context) error {
	root, err := c.root()
	if err != nil {
		return err
	}
	crds, err := c.Helm(ctx, "template", "crds", filepath.Join(root, "charts", "shturval-services-crds"), "--include-crds")
	if err == nil {
		_, err = c.Kubectl(ctx, crds, "apply", "--server-side", "-f", "-")
	}
	if err != nil {
		return err
	}
	return c.APIServer.await(ctx, func() error {
		_, err := c.Kubectl(ctx, crds, "wait", "--for", "condition=Established", "-f", "-")
		return err
	})
}

// Kubectl runs kubectl as the administrator, and returns its standard output.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	// Older versions take YAML that opens with a brace for JSON.
	return c.run(ctx, "---\n"+stdin, "kubectl", args)
}

// Helm runs the Helm 3 CLI as the administrator, and returns its standard output.
func (c *Cluster) Helm(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "", "helm", args)
}

// Helm4 is Helm with the Helm 4 CLI.
func (c *Cluster) Helm4(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "", "helm4", args)
}

// Tool prepares kubectl or the Helm CLI to run as the administrator, with none of the user's own settings.
func (c *Cluster) Tool(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("cache"), "KUBERC=off",
		"HELM_CONFIG_HOME="+c.path("helm"), "HELM_CACHE_HOME="+c.path("helm"), "HELM_DATA_HOME="+c.path("helm"))
	return cmd
}

func (c *Cluster) run(ctx context.Context, stdin, program string, args []string) (string, error) {
	cmd := c.Tool(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// Stop ends every process, and removes the cluster's folder unless WHEELHOUSE_KEEP_LOGS is set.
func (c *Cluster) Stop() {
	if c.Kubelet != nil {
		c.Kubelet.stop()
	}
	for i := len(c.processes) - 1; i >= 0; i-- {
		c.processes[i].Kill()
	}
	if os.Getenv("WHEELHOUSE_KEEP_LOGS") != "" {
		fmt.Fprintln(os.Stderr, "The logs are in", c.Dir)
		return
	}
	_ = os.RemoveAll(c.Dir) // it is a temporary folder
}

// Package node runs a one-node Kubernetes cluster with real Pods, Services and
// DNS. It changes mounts, links and firewall rules, so it starts only as the
// first process of namespaces of its own, which Isolated makes. It can reach
// nothing outside them, and all of it ends with that process.
package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	// Busybox is an image that the node has.
	Busybox = "localhost/busybox:1"
	// Context is the one context of the node's kubeconfig.
	Context = "wheelhouse-node"

	address     = "10.77.0.1"
	podNetwork  = "10.88.0.0/16"
	cniPrograms = "/usr/lib/cni"
)

// Node is a running cluster.
type Node struct {
	*cluster.Cluster
	// NetworkConfig is the file whose absence leaves the node without a network plugin.
	NetworkConfig string
}

// Check says what this machine lacks to run a node.
func Check() error {
	var lacking []string
	for _, program := range []string{"unshare", "ip", "iptables", "containerd", "ctr", "runc", "busybox", cniPrograms + "/bridge", "kubelet", "kube-proxy", "kube-scheduler"} {
		if _, err := exec.LookPath(program); err != nil {
			lacking = append(lacking, program)
		}
	}
	if os.Geteuid() != 0 {
		lacking = append(lacking, "root")
	}
	if lacking != nil {
		return fmt.Errorf("a throwaway node needs %s. On Debian, install containerd, runc, containernetworking-plugins, busybox-static, iproute2 and iptables, "+
			"and put Kubernetes' server programs on PATH. Or use a cluster of yours: make e2e CONTEXT=name REGISTRY=host/path", strings.Join(lacking, ", "))
	}
	return nil
}

// Start starts the cluster in dir, and loads image archives into it.
func Start(ctx context.Context, dir string, archives []string) (*Node, error) {
	n := &Node{Cluster: &cluster.Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}, NetworkConfig: filepath.Join(dir, "cni", "pods.conflist")}
	for _, step := range []func(context.Context) error{
		n.prepare, n.startControlPlane,
		func(ctx context.Context) error { return n.startRuntime(ctx, archives) },
		n.serveDNS, n.startKubelet,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *Node) path(name string) string { return filepath.Join(n.Dir, name) }

// start runs a program, and waits until a check passes.
func (n *Node) start(ctx context.Context, up func() error, command string) error {
	args := strings.Fields(strings.ReplaceAll(command, "@", n.Dir))
	p := n.NewProcess(args[0], args...)
	if err := p.Start(); err != nil || up == nil {
		return err
	}
	if err := cluster.Eventually(ctx, 90*time.Second, up); err != nil {
		return fmt.Errorf("%s did not come up: %w\n%s", p.Name, err, p.Tail(15))
	}
	return nil
}

func (n *Node) kubectl(ctx context.Context, args string) func() error {
	return func() error {
		_, err := n.Kubectl(ctx, "", strings.Fields(args)...)
		return err
	}
}

func (n *Node) startControlPlane(ctx context.Context) error {
	token := rand.Text()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	err = errors.Join(err,
		os.WriteFile(n.path("accounts.key"), key, 0o600),
		os.WriteFile(n.path("users.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{Context: {Server: "https://" + address + ":6443", CertificateAuthority: n.path("apiserver.crt")}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{Context: {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{Context: {Cluster: Context, AuthInfo: Context}},
			CurrentContext: Context,
		}, n.Kubeconfig),
		n.start(ctx, nil, "etcd --data-dir=@/etcd --unsafe-no-fsync"),
		n.start(ctx, n.kubectl(ctx, "get --raw /readyz"), `kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=@
			--advertise-address=`+address+` --service-cluster-ip-range=10.96.0.0/16 --kubelet-preferred-address-types=InternalIP
			--authorization-mode=RBAC --token-auth-file=@/users.csv --service-account-issuer=https://kubernetes.default.svc
			--service-account-key-file=@/accounts.key --service-account-signing-key-file=@/accounts.key`),
		n.start(ctx, nil, "kube-scheduler --kubeconfig=@/kubeconfig --leader-elect=false"),
		n.start(ctx, nil, `kube-controller-manager --kubeconfig=@/kubeconfig --leader-elect=false
			--service-account-private-key-file=@/accounts.key --root-ca-file=@/apiserver.crt`),
	)
	if err != nil {
		return err
	}
	config, err := kube.LoadConfig(n.Kubeconfig)
	if err == nil {
		n.Client, err = kube.NewClient(config, "test")
	}
	return err
}

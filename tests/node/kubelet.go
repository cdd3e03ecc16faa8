package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/wheelhouse-operator/wheelhouse/deploy/image"
)

const runtimeConfig = `
version = 2
root = %q
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni.bin_dir = %q
cni.conf_dir = %q
`

const networkConfig = `{
  "cniVersion": "0.4.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge", "bridge": "pods", "isGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": "` + podNetwork + `", "routes": [{"dst": "0.0.0.0/0"}]}
  }]
}`

// kubeletConfig leaves the machine's own cgroups, swap and disk alone.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [` + address + `]
clusterDomain: cluster.local
resolvConf: ""
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
nodeStatusUpdateFrequency: 2s
`

func (n *Node) startRuntime(ctx context.Context, archives []string) error {
	networks := filepath.Dir(n.NetworkConfig)
	err := errors.Join(
		os.Mkdir(networks, 0o755),
		os.WriteFile(n.NetworkConfig, []byte(networkConfig), 0o644),
		os.WriteFile(n.path("containerd.toml"), fmt.Appendf(nil, runtimeConfig, n.path("containerd"), Busybox, cniPrograms, networks), 0o644),
		writeBusybox(n.path("busybox.tar")),
	)
	if err == nil {
		err = n.start(ctx, func() error { return run(ctx, "ctr", "version") }, "containerd --config=@/containerd.toml")
	}
	for _, archive := range append(archives, n.path("busybox.tar")) {
		if err == nil {
			err = run(ctx, "ctr", "--namespace=k8s.io", "images", "import", archive)
		}
	}
	return err
}

// writeBusybox makes an image of this machine's static busybox. It sleeps, so it also holds each Pod's sandbox.
func writeBusybox(archive string) error {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = image.Image{
		Name:   Busybox,
		Config: oci.ImageConfig{Cmd: []string{"busybox", "sleep", "1d"}, Env: []string{"PATH=/bin"}},
		Files:  map[string][]image.File{runtime.GOARCH: {{Path: "bin/", Mode: 0o755}, {Path: "bin/busybox", Mode: 0o755, Content: program}}},
	}.Write(archive)
	return err
}

func (n *Node) startKubelet(ctx context.Context) error {
	return errors.Join(
		os.WriteFile(n.path("kubelet.yaml"), []byte(kubeletConfig), 0o644),
		n.start(ctx, n.kubectl(ctx, "wait node/node --for=condition=Ready --timeout=5s"),
			"kubelet --config=@/kubelet.yaml --kubeconfig=@/kubeconfig --hostname-override=node --node-ip="+address),
		// A value of 0 leaves the kernel's setting as it is.
		n.start(ctx, n.kubectl(ctx, "get serviceaccount default"), `kube-proxy --kubeconfig=@/kubeconfig --hostname-override=node
			--proxy-mode=iptables --cluster-cidr=`+podNetwork+` --oom-score-adj=0 --conntrack-max-per-core=0
			--conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0`),
	)
}

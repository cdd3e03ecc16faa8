package parts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
)

const (
	kubernetesVersion = "v1.34.3"
	etcdVersion       = "v3.6.5"
	helm3Version      = "v3.19.0"
	helm4Version      = "v4.2.0"
)

// release is a program as its makers publish it.
type release struct {
	url string
	// checksums is a file with the download's SHA-256, alone or as sha256sum prints it.
	checksums string
	// member is the program's path, if the download is a .tar.gz.
	member string
}

func officialReleases(goos, arch string) map[string]release {
	kubernetes := func(name string) release {
		url := fmt.Sprintf("https://dl.k8s.io/release/%s/bin/%s/%s/%s", kubernetesVersion, goos, arch, name)
		return release{url: url, checksums: url + ".sha256"}
	}
	helm := func(version string) release {
		url := fmt.Sprintf("https://get.helm.sh/helm-%s-%s-%s.tar.gz", version, goos, arch)
		return release{url, url + ".sha256sum", goos + "-" + arch + "/helm"}
	}
	releases := map[string]release{"kubectl": kubernetes("kubectl"), "helm": helm(helm3Version), "helm4": helm(helm4Version)}
	if goos == "linux" {
		folder, etcd := "https://github.com/etcd-io/etcd/releases/download/"+etcdVersion, fmt.Sprintf("etcd-%s-linux-%s", etcdVersion, arch)
		releases["etcd"] = release{folder + "/" + etcd + ".tar.gz", folder + "/SHA256SUMS", etcd + "/etcd"}
		releases["kube-apiserver"], releases["kube-controller-manager"] = kubernetes("kube-apiserver"), kubernetes("kube-controller-manager")
	}
	return releases
}

func (r release) fetch(ctx context.Context, to string) error {
	sums, err := download(ctx, r.checksums)
	if err != nil {
		return err
	}
	data, err := download(ctx, r.url)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != listedSum(string(sums), path.Base(r.url)) {
		return fmt.Errorf("%s does not match its checksum", r.url)
	}
	if r.member != "" {
		if data, err = extract(data, r.member); err != nil {
			return err
		}
	}
	if err := os.WriteFile(to+".part", data, 0o755); err != nil {
		return err
	}
	return os.Rename(to+".part", to)
}

func listedSum(sums, file string) string {
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 1 || len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == file {
			return fields[0]
		}
	}
	return ""
}

func download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func extract(archive []byte, member string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if err != nil {
			return nil, fmt.Errorf("find %s in the archive: %w", member, err)
		}
		if path.Clean(header.Name) == member {
			return io.ReadAll(entries)
		}
	}
}

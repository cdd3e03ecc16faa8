// Command image builds wheelhouse's image from the working tree, and prints its digest.
package main

import (
	"context"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/wheelhouse-operator/wheelhouse/deploy/image"
)

var (
	name          = flag.String("name", "localhost/wheelhouse:latest", "the image's name and tag")
	version       = flag.String("version", "", "the version that the binary reports (default: the chart's appVersion)")
	architectures = flag.String("arch", "amd64,arm64", "the architectures")
	out           = flag.String("out", "bin/wheelhouse-image.tar", "the OCI archive to write")
	bundle        = flag.String("ca-bundle", "", "the CA certificates to include (default: this system's)")
	push          = flag.Bool("push", false, "also push the image to the registry in its name")
	plainHTTP     = flag.Bool("plain-http", false, "push without TLS")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	authorities, err := readBundle()
	if err != nil {
		return err
	}
	built := image.Image{Name: *name, Files: map[string][]image.File{}, Config: oci.ImageConfig{
		User: "953:953", Entrypoint: []string{"/wheelhouse"}, Cmd: []string{"serve", "all"},
		Labels: map[string]string{oci.AnnotationTitle: "wheelhouse", oci.AnnotationLicenses: "Apache-2.0"},
	}}
	for arch := range strings.SplitSeq(*architectures, ",") {
		program, err := compile(ctx, arch)
		if err != nil {
			return fmt.Errorf("build for %s: %w", arch, err)
		}
		built.Files[arch] = []image.File{
			{Path: "etc/", Mode: 0o755}, {Path: "etc/ssl/", Mode: 0o755}, {Path: "etc/ssl/certs/", Mode: 0o755},
			{Path: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644, Content: authorities},
			{Path: "helm/", Mode: 0o1777}, {Path: "tmp/", Mode: 0o1777},
			{Path: "wheelhouse", Mode: 0o755, Content: program},
		}
	}
	digest, err := built.Write(*out)
	if err == nil && *push {
		err = image.Push(ctx, *out, digest, *name, *plainHTTP)
	}
	if err == nil {
		fmt.Println(digest)
	}
	return err
}

// compile keeps the binary beside the archive, so an unchanged one is not linked again.
func compile(ctx context.Context, arch string) ([]byte, error) {
	binary := filepath.Join(filepath.Dir(*out), "wheelhouse-linux-"+arch)
	ldflags := "-s -w -X github.com/wheelhouse-operator/wheelhouse/services/cli.version=" + *version
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags="+ldflags, "-o", binary, "./services/cmd/wheelhouse")
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func readBundle() ([]byte, error) {
	places := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}
	if *bundle != "" {
		places = []string{*bundle}
	}
	for _, place := range places {
		if data, err := os.ReadFile(place); err == nil && x509.NewCertPool().AppendCertsFromPEM(data) {
			return data, nil
		}
	}
	return nil, errors.New("there are no CA certificates in " + strings.Join(places, " or ") + "; name a PEM file in CA_BUNDLE")
}

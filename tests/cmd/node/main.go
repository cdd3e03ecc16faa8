// Command node runs a command beside a throwaway cluster with real Pods.
//
//	node [-load IMAGE.tar] COMMAND [ARG...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wheelhouse-operator/wheelhouse/tests/node"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

var (
	load = flag.String("load", "", "image archives for the node, separated by commas")
	dir  = flag.String("inside", "", "set by the command itself: the node's folder")
)

func main() {
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	run := outside
	if *dir != "" {
		run = inside
	}
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "node:", err)
		os.Exit(1)
	}
}

func outside(ctx context.Context) error {
	if flag.NArg() == 0 {
		return errors.New("name a command to run")
	}
	self, err := os.Executable()
	if err = errors.Join(err, parts.Ensure(ctx, io.Discard), node.Check()); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "wheelhouse-node-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	return attached(node.Isolated(ctx, slices.Concat([]string{self, "-inside", folder}, os.Args[1:])...))
}

func inside(ctx context.Context) error {
	n, err := node.Start(ctx, *dir, strings.FieldsFunc(*load, func(r rune) bool { return r == ',' }))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, flag.Arg(0), flag.Args()[1:]...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+n.Kubeconfig, "WHEELHOUSE_E2E_CONTEXT="+node.Context,
		"WHEELHOUSE_E2E_BUSYBOX="+node.Busybox, "WHEELHOUSE_E2E_NETWORK_CONFIG="+n.NetworkConfig)
	return attached(cmd)
}

func attached(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

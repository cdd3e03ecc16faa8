// Command demo shows wheelhouse at work on a throwaway control plane.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// demo is what the scenes play on.
type demo struct {
	plane *cluster.Cluster
	repo  *chartserver.Server
	git   *gitserver.Repo
	// examples is the folder deploy/examples.
	examples string
	began    time.Time
}

// scene is one thing to show.
type scene struct {
	title string
	play  func(*demo, context.Context) error
}

var scenes = []scene{
	{"Commit a chart repository and three services. They come up in order.", (*demo).install},
	{"See what a patch would do, before it is committed.", (*demo).plan},
	{"Commit the patch: 3 replicas and a new greeting.", (*demo).patch},
	{"Push a typing error. Nothing changes.", (*demo).mistake},
	{"Scale the shop to 0 and delete its Service by hand.", (*demo).heal},
	{"Commit a DNS chart that leaves its secrets, ticket keys, primary and endpoints to wheelhouse.", (*demo).installDNS},
	{"Turn its primary Pod unready, and delete its API key.", (*demo).failOver},
	{"In one commit, give the database an image that does not exist, and upgrade the shop.", (*demo).why},
}

func main() {
	keep := flag.Bool("keep", false, "leave the cluster up until Ctrl-C")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	root, err := parts.Root()
	if err != nil {
		return err
	}
	fmt.Println("Starting a real control plane (etcd, kube-apiserver, kube-controller-manager), a Git server,")
	fmt.Println("a chart repository and wheelhouse, all on loopback. Pods are simulated: no container runs.")
	d := &demo{repo: chartserver.New(), examples: filepath.Join(root, "deploy", "examples")}
	if d.plane, err = cluster.Start(ctx); err != nil {
		return err
	}
	defer d.plane.Stop()
	d.repo.Start()
	defer d.repo.Close()
	wheelhouse, err := d.plane.StartWheelhouse(ctx, cluster.Layout{})
	if err != nil {
		return err
	}
	stop, err := d.plane.ExposeAPI(ctx, cluster.Namespace, wheelhouse.Replicas[0])
	if err != nil {
		return err
	}
	defer stop()
	stopGit, err := d.startGit(ctx)
	if err != nil {
		return err
	}
	defer stopGit()

	for i, s := range scenes {
		fmt.Printf("\n%d. %s\n", i+1, s.title)
		d.began = time.Now()
		if err := s.play(d, ctx); err != nil {
			return fmt.Errorf("%w\n%s", err, wheelhouse.Replicas[0].Tail(10))
		}
	}
	if err := d.wheelhouse(ctx, 0, "status"); err != nil {
		return err
	}
	if keep {
		if err := d.servePage(ctx); err != nil {
			return err
		}
		fmt.Printf("\nThe cluster stays up until Ctrl-C. In another terminal:\n\n  export KUBECONFIG=%s PATH=%s:$PATH\n  kubectl describe ssc shop\n\n",
			d.plane.Kubeconfig, filepath.Join(root, ".tools", "bin"))
		fmt.Printf("To change the platform, edit, commit and run `git push origin main` in %s\n", d.git.Dir)
		fmt.Println("An image tag of crashes, cannot-pull or unschedulable gives a Pod that fate. The log is", wheelhouse.Replicas[0].Log)
		<-ctx.Done()
	}
	return nil
}

func (d *demo) say(format string, args ...any) {
	fmt.Printf("   %4.1fs  %s\n", time.Since(d.began).Seconds(), fmt.Sprintf(format, args...))
}

func (d *demo) await(ctx context.Context, check func() error) error {
	return cluster.Eventually(ctx, time.Minute, check)
}

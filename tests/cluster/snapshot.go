package cluster

import (
	"context"
	"errors"
	"os"
)

// SnapshotEtcd copies etcd's data, for which it stops etcd for a moment.
func (c *Cluster) SnapshotEtcd(ctx context.Context) (snapshot string, err error) {
	if snapshot, err = os.MkdirTemp(c.Dir, "snapshot-"); err != nil {
		return "", err
	}
	c.etcd.Kill()
	if err := errors.Join(os.CopyFS(snapshot, os.DirFS(c.path("etcd"))), c.etcd.Start()); err != nil {
		return "", err
	}
	return snapshot, c.awaitAPIServer(ctx)
}

// RestoreEtcd puts a snapshot back with no revision bump, and uses it up. As
// Kubernetes asks, the API server is down meanwhile; see RestartAPIServer.
func (c *Cluster) RestoreEtcd(ctx context.Context, snapshot string) error {
	c.killAPIServer()
	c.etcd.Kill()
	if err := errors.Join(os.RemoveAll(c.path("etcd")), os.Rename(snapshot, c.path("etcd")), c.etcd.Start()); err != nil {
		return err
	}
	return c.resumeAPIServer(ctx)
}

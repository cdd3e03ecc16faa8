package stories

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestASourceComesBackFromABackupWithNoRevision(t *testing.T) {
	stop := newPlane(t)
	s := alone(t, cluster.Layout{})
	s.keys("hook", map[string][]byte{"token": []byte("a-shared-word")})
	_, head := s.startShop(takesHooks)
	backup := s.cli(0, "backup").shows("kind: Source")
	s.wheelhouse.Kill()
	stop()

	newPlane(t)
	s.startWheelhouse()
	s.cli(0, "restore -f "+s.tempFile("backup.yaml", backup.out))
	s.reaches("@", head)
	s.shopHas("one")
	s.historyIs("@-shop", "1:deployed")
	s.appears("Secret hook")
}

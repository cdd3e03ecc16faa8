package helm

import (
	"strings"
	"time"
)

// Began is when the operation that made the revision began.
func (r *Release) Began() time.Time { return r.r.Info.LastDeployed.Time }

// IsRollback reports whether Helm's description says that a rollback made the revision.
func (r *Release) IsRollback() bool { return strings.HasPrefix(r.r.Info.Description, "Rollback ") }

// Package digest gives short, stable fingerprints. They are stored in statuses
// and on Helm records, so the way they are computed must never change.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Of fingerprints a list of parts. Moving a byte from one part to the next changes it.
func Of[T ~string | ~[]byte](parts ...T) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

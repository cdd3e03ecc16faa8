// Package page holds the built web page. `make generate` builds dist from src.
package page

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Files has index.html at its root.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // the name is valid
	return files
}

package chartserver

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Find returns the chart folders and archives under a folder, but not the subcharts in them.
func Find(folder string) (charts []string, _ error) {
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if _, missing := os.Stat(filepath.Join(path, "Chart.yaml")); missing == nil {
			charts = append(charts, filepath.Clean(path))
			if info, _ := os.Lstat(path); info.IsDir() {
				return fs.SkipDir
			}
		} else if strings.HasSuffix(path, ".tgz") {
			charts = append(charts, path)
		}
		return err
	})
	return charts, err
}

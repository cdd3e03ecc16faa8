package gitcharts

import "github.com/wheelhouse-operator/wheelhouse/internal/checkout"

// unreadable is the digest of every folder that gives no chart. Its release says why.
const unreadable = "unreadable"

// Digests returns a function that gives a digest of all that a commit holds for a chart, with its
// bases, links and file:// dependencies. path is that of spec.git. No other repository is asked.
func Digests(snapshot *checkout.Snapshot, path string) func(chart string) string {
	c := newCommit(snapshot, cleanPath(path))
	if c.listFolders() != nil {
		return func(string) string { return unreadable }
	}
	known := map[string]string{}
	return func(chart string) string {
		if known[chart] == "" {
			known[chart] = c.digestOf(chart)
		}
		return known[chart]
	}
}

func (c *commit) digestOf(chart string) string {
	folder, err := c.find(chart)
	if err != nil {
		return unreadable
	}
	all, err := (&chartReader{fsys: c.FS}).readFolder(folder, chart)
	if err != nil {
		return unreadable
	}
	return all.digest()
}

package helm

import "io/fs"

// ReadFile returns a file of the chart, such as values-production.yaml, or fs.ErrNotExist.
func (c *Chart) ReadFile(name string) ([]byte, error) {
	for _, file := range c.files {
		if file.Name == name {
			return file.Data, nil
		}
	}
	return nil, fs.ErrNotExist
}

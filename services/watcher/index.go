package watcher

import "slices"

// index finds the names of the objects that refer to something.
type index[K comparable] map[K][]string

// move replaces the keys under which a name is found.
func (x index[K]) move(name string, from, to []K) {
	if slices.Equal(from, to) {
		return
	}
	for _, key := range from {
		if x[key] = slices.DeleteFunc(x[key], func(n string) bool { return n == name }); len(x[key]) == 0 {
			delete(x, key)
		}
	}
	for _, key := range to {
		if !slices.Contains(x[key], name) {
			x[key] = append(x[key], name)
		}
	}
}

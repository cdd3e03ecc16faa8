package values

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxIndex is the highest list index in a path. The list is filled up to it.
const maxIndex = 1023

// step is a map's key, or a list's index when key is empty.
type step struct {
	key   string
	index int
}

// Set puts a value at a path such as auth.users[0].token, making the maps and
// lists on the way. A backslash makes the next character literal.
func Set(table map[string]any, path string, value any) error {
	steps, err := parsePath(path)
	if err != nil {
		return err
	}
	set(table, steps, value)
	return nil
}

func set(into any, steps []step, value any) any {
	if len(steps) == 0 {
		return value
	}
	next := steps[0]
	if next.key != "" {
		table, ok := into.(map[string]any)
		if !ok {
			table = map[string]any{}
		}
		table[next.key] = set(table[next.key], steps[1:], value)
		return table
	}
	list, _ := into.([]any)
	for len(list) <= next.index {
		list = append(list, nil)
	}
	list[next.index] = set(list[next.index], steps[1:], value)
	return list
}

func parsePath(path string) ([]step, error) {
	var steps []step
	for rest, more := path, true; more; rest, more = strings.CutPrefix(rest, ".") {
		var key string
		if key, rest = cutKey(rest); key == "" {
			return nil, errors.New(`a key is empty; write a path such as a.b[0].c, with a backslash before a literal dot`)
		}
		steps = append(steps, step{key: key})
		for strings.HasPrefix(rest, "[") {
			digits, after, closed := strings.Cut(rest[1:], "]")
			index, err := strconv.ParseUint(digits, 10, 16)
			if !closed || err != nil || index > maxIndex {
				return nil, fmt.Errorf("an index must be a number from [0] to [%d]", maxIndex)
			}
			steps, rest = append(steps, step{index: int(index)}), after
		}
		if rest != "" && rest[0] != '.' {
			return nil, errors.New("an index must be followed by a dot, an index or the end")
		}
	}
	if len(steps) > MaxDepth {
		return nil, errTooDeep
	}
	return steps, nil
}

func cutKey(path string) (key, rest string) {
	var b strings.Builder
	for i := 0; i < len(path); i++ {
		switch {
		case path[i] == '\\' && i+1 < len(path):
			i++
		case path[i] == '.' || path[i] == '[':
			return b.String(), path[i:]
		}
		b.WriteByte(path[i])
	}
	return b.String(), ""
}

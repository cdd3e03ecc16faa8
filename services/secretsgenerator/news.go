package secretsgenerator

import (
	"fmt"
	"slices"
	"strings"
)

// change is what befell a key. It is the reason of the Event that reports it.
type change string

const (
	unchanged   change = ""
	adopted     change = "Adopted"
	restored    change = "Restored"
	replaced    change = "Replaced"
	imported    change = "Imported"
	generated   change = "Generated"
	regenerated change = "Regenerated"
	set         change = "Set"
	removed     change = "Removed"
)

type notice struct{ reason, message string }

// news reports a plan by the names of its keys.
func (p plan) news() []notice {
	var all []notice
	for _, kind := range []struct {
		change
		format string
	}{
		{adopted, "Adopted %s with Secret %s"},
		{restored, "Restored %s of Secret %s from the kept copy"},
		{replaced, "Replaced the new value of %s in Secret %s with that of a kept copy, which was restored after the definition; restart the Pods that have read it"},
		{imported, "Copied the legacy value of %s into Secret %s"},
		{generated, "Generated %s in Secret %s"},
		{regenerated, "Generated %s anew in Secret %s, on request"},
		{set, "Set the static value of %s in Secret %s"},
		{removed, "Removed %s from Secret %s"},
	} {
		if keys := p.changes[kind.change]; len(keys) > 0 {
			message := fmt.Sprintf(kind.format, strings.Join(keys, ", "), p.secret.Name)
			if kind.change == generated && len(p.noLegacy) > 0 {
				causes := slices.Compact(slices.Sorted(slices.Values(p.noLegacy)))
				message += "; " + strings.Join(causes, ", ") + "; if an earlier value is in use, set it in Secret " + p.secret.Name
			}
			all = append(all, notice{string(kind.change), message})
		}
	}
	return all
}

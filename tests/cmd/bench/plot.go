package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// plot draws the wall times as an SVG: a group of bars for each scenario that all contenders play, each group on its own scale.
func (f figures) plot() string {
	const width, labels, longest, row = 720, 170, 470, 22
	var body strings.Builder
	y := 8
	for _, scenario := range []string{install100, upgrade100, installPublic} {
		var greatest float64
		for _, who := range contenders {
			greatest = slices.Max(append(slices.Clone(f[figure{scenario, who, seconds}]), greatest))
		}
		if greatest == 0 {
			continue
		}
		fmt.Fprintf(&body, `<text x="10" y="%d" font-weight="bold">%s: seconds until all are ready</text>`+"\n", y+16, html.EscapeString(scenario))
		y += row + 4
		x := func(value float64) float64 { return labels + longest*value/greatest }
		for _, who := range contenders {
			runs := f[figure{scenario, who, seconds}]
			if runs == nil {
				continue
			}
			colour := "#a9b1ba"
			if who == oneProcess || who == separate {
				colour = "#1f6feb"
			}
			fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labels-8, y+13, html.EscapeString(who))
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/>`, labels, y, x(median(runs))-labels, colour)
			fmt.Fprintf(&body, `<path d="M%.1f %dH%.1f" stroke="#1f2328" stroke-width="2"/>`, x(slices.Min(runs)), y+8, x(slices.Max(runs)))
			fmt.Fprintf(&body, `<text x="%.1f" y="%d">%s</text>`+"\n", x(slices.Max(runs))+6, y+13, round(median(runs)))
			y += row
		}
		y += 10
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n"+
		`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", width, y, body.String())
}

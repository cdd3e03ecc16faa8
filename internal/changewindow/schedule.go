package changewindow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
)

// schedule is a cron line on the wall clock of one zone.
type schedule struct {
	line *cron.SpecSchedule
	zone *time.Location
}

func parseSchedule(text string, zone *time.Location) (*schedule, error) {
	const form = `write minute, hour, day, month and weekday, such as "0 2 * * sat"`
	text = strings.TrimSpace(text)
	if strings.Contains(text, "=") { // the parser panics on TZ=UTC with nothing after it
		return nil, errors.New("a zone belongs in spec.timeZone; here, " + form)
	}
	parsed, err := cron.ParseStandard(withSundayFirst(text))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	line, fixed := parsed.(*cron.SpecSchedule)
	if !fixed {
		return nil, errors.New("@every names no time of day; " + form)
	}
	// The library looks five years ahead, and so always meets a 29 February from this date.
	if line.Minute == 0 || line.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q never comes; %s", text, form)
	}
	return &schedule{line, zone}, nil
}

// withSundayFirst spells out the weekdays of a line that the library would refuse: 7 for Sunday, and a range
// that reaches or passes Sunday. It leaves mistakes for the library to name.
func withSundayFirst(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	var days []string
	for item := range strings.SplitSeq(fields[4], ",") {
		span, every, hasStep := strings.Cut(item, "/")
		from, to, isRange := strings.Cut(span, "-")
		first, last, step := weekday(from), weekday(from), 1
		if isRange {
			last = weekday(to)
		}
		if hasStep {
			step, _ = strconv.Atoi(every)
		}
		if first < 0 || last < 0 || step < 1 || step > 7 || first <= last && last < 7 {
			days = append(days, item)
			continue
		}
		if last < first {
			last += 7
		}
		for day := first; day <= last; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	fields[4] = strings.Join(days, ",")
	return strings.Join(fields, " ")
}

// weekday returns 0 to 7, or -1.
func weekday(text string) int {
	if n, err := strconv.Atoi(text); err == nil && n >= 0 && n <= 7 {
		return n
	}
	return slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(text))
}

// next returns the first start after a time.
//
// The library skips a time that a clock change skips. So it is asked only about
// stretches with one offset from UTC. A skipped time starts when the clock
// jumps, and one that the clock shows twice starts twice.
func (s *schedule) next(after time.Time) time.Time {
	for stretch := after.In(s.zone); ; {
		_, offset := stretch.Zone()
		start := s.line.Next(after.In(time.FixedZone("", offset)))
		_, end := stretch.ZoneBounds()
		if start.IsZero() || end.IsZero() || start.Before(end) {
			return start.In(s.zone)
		}
		if !end.After(stretch) {
			// Past a zone's listed changes, Go ends a leap year's last stretch a day early.
			stretch = stretch.Add(24 * time.Hour)
			continue
		}
		_, nextOffset := end.Zone()
		if skipped := time.Duration(nextOffset-offset) * time.Second; start.Before(end.Add(skipped)) {
			return end
		}
		if stretch = end; nextOffset != offset {
			after = end.Add(-time.Second)
		}
	}
}

// lastInHour follows a start through the starts of its hour that come at most gap apart, and returns the last.
// A line such as "* * * * mon-fri" has too many starts to go through them one by one.
func (s *schedule) lastInHour(start time.Time, gap time.Duration) time.Time {
	last := start
	for next := start.Add(time.Minute); next.Hour() == start.Hour() && next.Minute() > last.Minute() && next.Sub(last) <= gap; next = next.Add(time.Minute) {
		if s.line.Minute&(1<<next.Minute()) != 0 {
			last = next
		}
	}
	// A start that a clock change has moved may be in an hour that the line does not name.
	if last.Equal(start) || !s.next(last.Add(-time.Second)).Equal(last) {
		return start
	}
	return last
}

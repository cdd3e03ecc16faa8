package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// clockTick is the unit of CPU time in /proc.
const clockTick = 10 * time.Millisecond

// meter follows the CPU time and the memory of a contender's processes.
type meter struct {
	mu       sync.Mutex
	programs map[int]string // by process id
	ended    time.Duration  // the CPU time of those that have ended
	peak     int64
}

func startMeter(ctx context.Context) *meter {
	m := &meter{programs: map[int]string{}}
	go func() {
		for ticks := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				m.peakMemory()
			}
		}
	}()
	return m
}

func (m *meter) follow(pid int, program string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.programs[pid] = program
}

func (m *meter) forget(pid int, cpu time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.programs, pid)
	m.ended += cpu
}

// cpu is the CPU time so far.
func (m *meter) cpu() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	total := m.ended
	for pid := range m.withChildren() {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // it may just have ended
		total += cpuTime(string(stat))
	}
	return total
}

// withChildren adds the processes that the followed ones have started.
func (m *meter) withChildren() map[int]string {
	all := maps.Clone(m.programs)
	for pid, program := range m.programs {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is well-formed
		for _, list := range lists {
			children, _ := os.ReadFile(list) // the thread may just have ended
			for child := range strings.FieldsSeq(string(children)) {
				if id, err := strconv.Atoi(child); err == nil {
					all[id] = program
				}
			}
		}
	}
	return all
}

// cpuTime adds up the user and the system time in /proc/PID/stat, with those of the children that have ended.
func cpuTime(stat string) time.Duration {
	var user, system, childUser, childSystem time.Duration
	if fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]); len(fields) > 14 {
		_, _ = fmt.Sscan(strings.Join(fields[11:15], " "), &user, &system, &childUser, &childSystem)
	}
	return (user + system + childUser + childSystem) * clockTick
}

// peakMemory is the most that the processes have had resident together, in bytes.
// The pages of a program's file count once, however many processes run it.
func (m *meter) peakMemory() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	var now int64
	files := map[string]int64{}
	for pid, program := range m.withChildren() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may just have ended
		bytes := func(field string) (kib int64) {
			_, after, _ := strings.Cut(string(status), field)
			_, _ = fmt.Sscan(after, &kib)
			return kib << 10
		}
		now += bytes("RssAnon:")
		files[program] = max(files[program], bytes("RssFile:"))
		// The kernel has seen the peaks between two samples.
		m.peak = max(m.peak, bytes("VmHWM:"))
	}
	for _, size := range files {
		now += size
	}
	m.peak = max(m.peak, now)
	return m.peak
}

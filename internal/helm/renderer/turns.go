package renderer

import (
	"math"
	"time"
)

// rank orders the renders that wait for a lane. The lowest goes first, and equals go in order of arrival.
//
// In the quick lane it is 1 if the owner's last render did not finish, and
// otherwise 0. In the large lane it counts the turns that this input has used up.
type rank int

// overLimit is the rank of an input that has already run into a limit.
const overLimit rank = math.MaxInt

const (
	// A turn in the quick lane shrinks as the queue grows, so that a long queue moves on in a second or two.
	minQuickTurn = 100 * time.Millisecond
	maxQuickTurn = 500 * time.Millisecond
	// baseTurn is the first turn of a small, unknown chart in the large lane.
	baseTurn = 2 * time.Second
	// leeway is how many times as long as its owner's last render a render may expect to run.
	leeway = 3
	// largeChart is the size from which a chart skips the quick lane, which it would outgrow.
	largeChart = 3 << 20
)

// claim is what a render's place in a lane depends on.
type claim struct {
	rank rank
	// turn is how long it asks to run. The lane's policy has the last word.
	turn time.Duration
}

// A policy says how long a render may run while others wait, of which next is the first.
type policy func(running, next claim, waiting int) time.Duration

const unbounded time.Duration = math.MaxInt64

func quickPolicy(running, _ claim, waiting int) time.Duration {
	return min(max(time.Second/time.Duration(waiting), running.turn, minQuickTurn), maxQuickTurn)
}

func largePolicy(running, next claim, _ int) time.Duration {
	switch {
	case next.rank == overLimit:
		return unbounded
	case running.rank == overLimit:
		return maxQuickTurn
	case next.rank < running.rank:
		return min(running.turn, baseTurn)
	default:
		return running.turn
	}
}

// largeTurn is long enough for most charts of that size, and for what the owner's
// last render took. Each turn that is used up makes the next four times as long,
// so a render that can finish does so early, and little work is thrown away.
func largeTurn(used rank, chartSize int, lastTook, timeout time.Duration) time.Duration {
	turn := max(baseTurn+time.Duration(chartSize>>20)*time.Second, leeway*lastTook)
	for ; used > 0 && turn <= timeout/2; used-- {
		turn *= 4
	}
	if turn > timeout/2 {
		return unbounded
	}
	return turn
}

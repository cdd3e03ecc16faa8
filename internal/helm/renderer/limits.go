package renderer

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Limits bound each render.
type Limits struct {
	Timeout time.Duration
	// Memory is in bytes, and at least 128 MiB.
	Memory int64
}

const (
	// quickChildren render at once with quickMemory each, beside the one child that has Limits.Memory.
	quickChildren = 2
	quickMemory   = 128 << 20
	// childOverhead is what a child can hold beyond its limit: what it started
	// with, and the rest of the 64 MiB arena that Go's heap began in.
	childOverhead = 80 << 20

	// maxStack is several times what the 1000 nested includes that Helm allows take.
	maxStack = 16 << 20
	// maxResult protects the parent. Helm's record, which holds 1 MiB compressed, is full long before.
	maxResult = 64 << 20
)

// Total is the most memory that a pool's children hold together.
func (l Limits) Total() int64 {
	return quickChildren*(quickMemory+childOverhead) + l.Memory + childOverhead
}

// LimitError says that a render was ended at its limit of time, memory, stack or
// output. The same input is likely to fail the same way.
type LimitError struct {
	// Problem names the limit and the likely cause.
	Problem string
	// remedy follows Problem, and names the executor's setting.
	remedy string
	// memory is true if more memory may help.
	memory bool
}

func (e *LimitError) Error() string { return e.Problem + e.remedy }

const fixedLimit = " (--render-memory does not raise this limit)"

func timeLimit(timeout time.Duration, setting string) *LimitError {
	return &LimitError{
		Problem: fmt.Sprintf("rendering took longer than the limit of %s; look for a value that makes a template loop", timeout),
		remedy:  ", or raise " + setting,
	}
}

func memoryLimit(bytes int64) *LimitError {
	return &LimitError{
		Problem: fmt.Sprintf("rendering took more memory than the limit of %s; look for a value that makes a template loop or call itself",
			resource.NewQuantity(bytes, resource.BinarySI)),
		remedy: ", or raise --render-memory", memory: true,
	}
}

func stackLimit() *LimitError {
	return &LimitError{
		Problem: fmt.Sprintf("the templates nest deeper than the stack limit of %dMi; look for a value that hands itself to tpl", maxStack>>20),
		remedy:  fixedLimit,
	}
}

func resultLimit() *LimitError {
	return &LimitError{
		Problem: fmt.Sprintf("the chart renders to more than the limit of %dMi; look for a value that makes a template loop", maxResult>>20),
		remedy:  fixedLimit,
	}
}

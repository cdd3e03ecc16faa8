//go:build !linux || race

package renderer

// Other kernels do not enforce a limit on address space, and the race detector maps several times the heap.
const kernelLimitsMemory = false

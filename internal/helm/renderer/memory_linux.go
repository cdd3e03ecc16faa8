//go:build !race

package renderer

const kernelLimitsMemory = true

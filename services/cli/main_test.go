package cli

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/renderer"
)

func TestMain(m *testing.M) {
	renderer.ServeIfChild() // `values` renders in a child of this program
	m.Run()
}

package main

import (
	"os"
	"testing"
)

func TestChartCopyIsCurrent(t *testing.T) {
	want, err := template()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../../charts/okdp-lib-chart/templates/_contracts.gen.tpl")
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Error("the chart's contracts differ from libs/contracts; run make generate-okdp")
	}
}

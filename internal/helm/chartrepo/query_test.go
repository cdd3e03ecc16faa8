package chartrepo

import (
	"strings"
	"testing"
)

func TestParseQuery(t *testing.T) {
	pin, other := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	for _, tt := range []struct{ chart, version, wantVersion, wantDigest, refusal string }{
		{chart: "app", version: " 1.x ", wantVersion: "1.x"},
		{chart: "app:1.2.3_b", wantVersion: "1.2.3+b"},
		{chart: "app", version: "1.2.3@" + pin, wantVersion: "1.2.3", wantDigest: pin},
		{chart: "app", version: "@" + pin, wantDigest: pin},
		{chart: "app", version: pin, wantDigest: pin},
		{chart: "app@" + pin, version: "1.2.3", wantVersion: "1.2.3", wantDigest: pin},
		{chart: "app:1.2.3@" + pin, version: "1.2.3@" + pin, wantVersion: "1.2.3", wantDigest: pin},
		{chart: "app:latest@" + pin, wantDigest: pin},
		{chart: "app", version: "latest", refusal: "neither a version nor a range"},
		{chart: "app", version: "1.2.3@", refusal: "is no digest"},
		{chart: "app@sha256:abc", refusal: "spec.chart"},
		{chart: "app:1.2.3", version: "1.2.4", refusal: "contradicts"},
		{chart: "app@" + pin, version: other, refusal: "contradicts"},
	} {
		got, err := ParseQuery(tt.chart, tt.version)
		if tt.refusal == "" && (err != nil || got != Query{Chart: "app", Version: tt.wantVersion, Digest: tt.wantDigest}) ||
			tt.refusal != "" && (err == nil || !strings.Contains(err.Error(), tt.refusal)) {
			t.Errorf("%+v gives %+v, %v", tt, got, err)
		}
	}
}

func TestAPinInAnIndexIsAlwaysChecked(t *testing.T) {
	backend, _, err := newBackend(Source{URL: "https://127.0.0.1/charts?token=t", SkipDigestCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	b := backend.(*httpBackend)
	b.index = index{"app": {{version: "1.0.0", url: "get?file=1", digest: "aa"}, {version: "2.0.0", url: "2.tgz", digest: "bb"}}}
	got, err := b.lookUp(Query{Chart: "app", Digest: "sha256:aa"})
	if err != nil || got.Version != "1.0.0" || got.sha256 != "aa" || got.location != "https://127.0.0.1/charts/get?file=1&token=t" {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, q := range []Query{{Chart: "app", Digest: "sha256:cc"}, {Chart: "app", Version: "2.0.0", Digest: "sha256:aa"}} {
		if got, err := b.lookUp(q); err == nil {
			t.Errorf("%+v gives %+v", q, got)
		}
	}
}

package chartserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ServeIndex answers for index.yaml with a text, and leaves the charts to the repository.
func ServeIndex(text string) Middleware {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/index.yaml" {
			next.ServeHTTP(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

// Bomb is an archive with one file of zeros. Its gzip members repeat, so making it is quick.
func Bomb(size int64) []byte {
	zip := func(data []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	}
	var header bytes.Buffer
	_ = tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "app/zeros", Size: size, Mode: 0o644})
	const chunk = 16 << 20
	return append(zip(header.Bytes()), bytes.Repeat(zip(make([]byte, chunk)), int(size/chunk)+1)...)
}

// HugeIndex pads an index to 60 MB with listings as large as public ones.
func HugeIndex(index string) string {
	var huge strings.Builder
	huge.WriteString(index)
	for i := 0; huge.Len() < 60e6; i++ {
		if i%500 == 0 {
			fmt.Fprintf(&huge, "  filler-%d:\n", i)
		}
		fmt.Fprintf(&huge, "  - annotations:\n      notes: |\n%s    apiVersion: v2\n    created: \"2024-01-01T00:00:00Z\"\n    digest: %064x\n"+
			"    name: filler\n    urls:\n    - https://charts.example.test/filler-1.0.%d.tgz\n    version: 1.0.%d\n",
			strings.Repeat("        - name: something that changed\n", 20), i, i, i)
	}
	return huge.String()
}

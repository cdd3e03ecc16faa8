package chartrepo

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"
)

const gzipped = "\x1f\x8b an archive"

// The index has no digest, as a registry has none of the archive, so the cache alone must notice.
func TestADamagedArchiveIsDownloadedAgain(t *testing.T) {
	overwrite := func(text string) func(string) error {
		return func(file string) error { return os.WriteFile(file, []byte(text), 0o600) }
	}
	for name, damage := range map[string]func(file string) error{
		"empty":                   overwrite(""),
		"truncated":               overwrite(gzipped[:5]),
		"altered":                 overwrite(strings.Replace(gzipped, "an", "no", 1)),
		"huge":                    func(file string) error { return os.Truncate(file, maxChart+1) },
		"a folder in its place":   func(file string) error { return errors.Join(os.Remove(file), os.MkdirAll(file+"/x", 0o700)) },
		"removed":                 os.Remove,
		"--repo-cache is removed": func(file string) error { return os.RemoveAll(filepath.Dir(filepath.Dir(file))) },
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			var downloads atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/index.yaml" {
					fmt.Fprint(w, `{"entries": {"app": [{"name": "app", "version": "1.0.0", "urls": ["app.tgz"]}]}}`)
					return
				}
				downloads.Add(1)
				fmt.Fprint(w, gzipped)
			}))
			defer server.Close()
			dir := filepath.Join(t.TempDir(), "cache")
			client, err := NewClient(dir)
			must(err)
			repo, err := client.Open("charts", Source{URL: server.URL})
			must(err)
			chart, err := repo.Resolve(t.Context(), Query{Chart: "app"}, time.Time{})
			must(err)
			download := func(wantDownloads int32) (file string) {
				t.Helper()
				archive, err := repo.Download(t.Context(), chart)
				must(err)
				files, _ := filepath.Glob(filepath.Join(dir, "charts", "*"))
				if string(archive) != gzipped || downloads.Load() != wantDownloads || len(files) != 1 {
					t.Fatalf("got %q after %d downloads, with the files %q; want the archive after %d, in one file", archive, downloads.Load(), files, wantDownloads)
				}
				return files[0]
			}
			must(damage(download(1)))
			download(2)
			download(2)
		})
	}
}

func TestTheCacheIsBlamedForItsOwnFaultsAlone(t *testing.T) {
	c := &cache{filepath.Join(t.TempDir(), "charts")}
	if err := c.write("app", iotest.ErrReader(io.ErrUnexpectedEOF), ""); !errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "cache") {
		t.Errorf("a broken download gives %v", err)
	}
	if err := errors.Join(os.Remove(c.dir), os.WriteFile(c.dir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := c.write("app", strings.NewReader(gzipped), ""); !strings.Contains(fmt.Sprint(err), "cannot be written (not a directory); set --repo-cache") {
		t.Errorf("a file in the folder's place gives %v", err)
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	_, err = full.WriteString(gzipped)
	err = explain("https://127.0.0.1/app.tgz", (&cache{"/cache"}).explain(errors.Join(err, full.Close())))
	if got := fmt.Sprint(err); !strings.Contains(got, "the disk of the chart cache /cache is full") || strings.Contains(got, full.Name()) {
		t.Errorf("got %s", got)
	}
}

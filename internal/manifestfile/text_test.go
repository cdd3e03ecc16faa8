package manifestfile

import (
	"strings"
	"testing"
)

func TestAByteOrderMarkChoosesTheEncoding(t *testing.T) {
	for _, tt := range []struct{ name, data, want, refusal string }{
		{name: "empty"},
		{name: "shorter than a mark", data: "a", want: "a"},
		{name: "no mark", data: "é\r\n", want: "é\n"},
		{name: "UTF-8", data: "\xef\xbb\xbfé\r\n", want: "é\n"},
		{name: "UTF-16, little end first", data: "\xff\xfe\xe9\x00\r\x00\n\x00", want: "é\n"},
		{name: "UTF-16, big end first", data: "\xfe\xff\x00\xe9\x00\r\x00\n", want: "é\n"},
		{name: "only a mark", data: "\xff\xfe"},
		{name: "Latin-1", data: "a\n\xe9\n", refusal: "line 2 is not UTF-8"},
		{name: "Latin-1 behind a mark of UTF-8", data: "\xef\xbb\xbfa\n\xe9\n", refusal: "line 2 is not UTF-8"},
		{name: "UTF-16 without a mark", data: "a\x00", refusal: "line 1 is not UTF-8"},
		{name: "UTF-32", data: "\xff\xfe\x00\x00a\x00\x00\x00", refusal: "line 1 is not UTF-8"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := decodeText([]byte(tt.data))
			if got != tt.want || (err == nil) != (tt.refusal == "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
				t.Errorf("got %q and %v, want %q and the refusal %q", got, err, tt.want, tt.refusal)
			}
		})
	}
}

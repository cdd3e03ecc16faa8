package manifestfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

var (
	documentMarker = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	noContent      = regexp.MustCompile(`^(%.*|(---|\.\.\.)?\s*(#.*)?)\s*$`)
	// Files that were joined end to end carry a mark at the start of a line.
	plainLines = strings.NewReplacer("\r\n"+byteOrderMark, "\n", "\n"+byteOrderMark, "\n", "\r\n", "\n", "\r", "\n")
)

var errTooLarge = fmt.Errorf("is larger than %d MiB; split it", MaxBytes>>20)

// decodeText returns a file as UTF-8 with plain line endings.
func decodeText(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", errTooLarge
	}
	// Without a mark the bytes pass unchanged, so that the loop below can name a bad line.
	data, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("is not valid UTF-16; save it as UTF-8: %w", err)
	}
	text := plainLines.Replace(string(data))
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return text, nil
}

// document is the text of one YAML document, from its first line of content.
type document struct {
	text string
	line int
}

// split returns the documents that have content.
func split(text string) []document {
	var (
		docs           []document
		open           bool
		start          int
		offset, number int
	)
	for line := range strings.Lines(text) {
		number++
		if documentMarker.MatchString(line) {
			open = false
		}
		if !open && !noContent.MatchString(line) {
			open, start = true, offset
			docs = append(docs, document{line: number})
		}
		offset += len(line)
		if open {
			docs[len(docs)-1].text = text[start:offset]
		}
	}
	return docs
}

// printable quotes a file name that a terminal would not show as it is.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

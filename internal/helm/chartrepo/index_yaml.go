package chartrepo

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// maxLine bounds one line of an index.
const maxLine = 1 << 20

var errIrregular = errors.New("the index is not plain block-style YAML")

// yamlScanner follows the block layout in which Helm and repository servers
// write an index, and keeps five fields of each listing:
//
//	entries:
//	  chart:
//	  - name: chart
//	    urls:
//	    - chart-1.0.0.tgz
//
// A YAML parser would build the whole document first, at many times its size.
// At anything outside that layout, the scanner gives up with errIrregular.
type yamlScanner struct {
	index     index // nil until "entries:"
	inEntries bool
	chart     string
	// The columns of the chart names, of a listing's dash and of its keys; 0 when not yet known.
	chartColumn, dashColumn, keyColumn int

	keep bool   // whether the current key is one of the five
	kept []byte // the kept lines of the current listing, unindented
}

func scanYAML(r io.Reader) (index, error) {
	var s yamlScanner
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		if err := s.line(lines.Bytes()); err != nil {
			return nil, err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, errIrregular
	} else if err != nil {
		return nil, err
	}
	if err := s.flush(); err != nil {
		return nil, err
	}
	if s.index == nil {
		return nil, errIrregular
	}
	return s.index, nil
}

func (s *yamlScanner) line(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	column := len(line) - len(text)
	text = bytes.TrimRight(text, " ")
	inValue := s.keyColumn > 0 && column > s.keyColumn
	switch {
	case inValue || len(text) == 0 || s.keyColumn > 0 && column == s.keyColumn && isDash(text):
		if s.keep {
			s.kept = append(append(s.kept, line[min(s.keyColumn, column):]...), '\n')
		}
		return nil
	case text[0] == '#':
		return nil
	case column == 0:
		return s.topLevel(text)
	case !s.inEntries:
		return nil
	case column == s.keyColumn:
		return s.key(text)
	case isDash(text) && s.chart != "" && column >= s.chartColumn && (s.dashColumn == 0 || column == s.dashColumn):
		if err := s.flush(); err != nil {
			return err
		}
		first := bytes.TrimLeft(text[1:], " ")
		s.dashColumn, s.keyColumn = column, column+len(text)-len(first)
		return s.key(first)
	case s.chartColumn == 0 || column == s.chartColumn:
		name, value, ok := cutKey(text)
		if err := s.flush(); err != nil || !ok || len(value) > 0 && string(value) != "[]" {
			return errIrregular
		}
		s.chart, s.chartColumn, s.dashColumn = string(name), column, 0
		return nil
	}
	return errIrregular
}

func (s *yamlScanner) topLevel(text []byte) error {
	if err := s.flush(); err != nil {
		return err
	}
	wasInEntries := s.inEntries
	s.inEntries = false
	if string(text) == "---" && s.index == nil || isDash(text) && !wasInEntries {
		return nil
	}
	key, value, ok := cutKey(text)
	if !ok {
		return errIrregular
	}
	if string(key) == "entries" {
		if s.index != nil || len(value) > 0 {
			return errIrregular
		}
		s.index, s.inEntries = index{}, true
	}
	return nil
}

func (s *yamlScanner) key(text []byte) error {
	key, _, ok := cutKey(text)
	if !ok {
		return errIrregular
	}
	switch string(key) {
	case "name", "version", "digest", "created", "urls":
		s.keep, s.kept = true, append(append(s.kept, text...), '\n')
	default:
		s.keep = false
	}
	return nil
}

// flush ends the current listing.
func (s *yamlScanner) flush() error {
	kept := s.kept
	s.keep, s.kept, s.keyColumn = false, s.kept[:0], 0
	l, ok := plainListing(kept)
	if !ok {
		l = listing{}
		var wrongType *yaml.TypeError
		if err := yaml.Unmarshal(kept, &l); errors.As(err, &wrongType) {
			return nil
		} else if err != nil {
			return errIrregular // an alias, for one
		}
	}
	s.index.add(s.chart, l)
	return nil
}

// plainListing reads kept lines that need no YAML parser, which is nearly all.
func plainListing(kept []byte) (l listing, ok bool) {
	inURLs := false
	for line := range bytes.Lines(kept) {
		if line = bytes.TrimSuffix(line, []byte("\n")); len(line) == 0 {
			continue
		}
		if item, isItem := bytes.CutPrefix(line, []byte("- ")); isItem && inURLs {
			url, ok := plainScalar(item)
			if !ok {
				return l, false
			}
			l.URLs = append(l.URLs, url)
			continue
		}
		key, value, isKey := cutKey(line)
		if inURLs = string(key) == "urls" && len(value) == 0 && l.URLs == nil; inURLs {
			continue
		}
		var field *string
		switch string(key) {
		case "name":
			field = &l.Name
		case "version":
			field = &l.Version
		case "digest":
			field = &l.Digest
		case "created":
			field = &l.Created
		}
		if !isKey || field == nil || *field != "" {
			return l, false
		}
		if *field, ok = plainScalar(value); !ok {
			return l, false
		}
	}
	return l, true
}

func isDash(text []byte) bool { return text[0] == '-' && (len(text) == 1 || text[1] == ' ') }

// cutKey splits "key: value" where the key is a plain word, quoted or not.
func cutKey(text []byte) (key, value []byte, ok bool) {
	key, value, ok = bytes.Cut(text, []byte(":"))
	key = unquote(key)
	if !ok || len(value) > 0 && value[0] != ' ' || !isPlain(key) {
		return nil, nil, false
	}
	return key, bytes.TrimLeft(value, " "), true
}

func plainScalar(text []byte) (string, bool) {
	text = unquote(text)
	return string(text), isPlain(text)
}

func unquote(text []byte) []byte {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}

// isPlain reports whether text means itself in YAML, in quotes or not.
func isPlain(text []byte) bool {
	for i, c := range text {
		word := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !word && (i == 0 || bytes.IndexByte([]byte("._-+/:%@=?&"), c) < 0) {
			return false
		}
	}
	return len(text) > 0 && text[len(text)-1] != ':' && !bytes.EqualFold(text, []byte("null"))
}

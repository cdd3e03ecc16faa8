package chartrepo

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

const (
	// maxIndex bounds an index. The largest public ones are about 30 MiB.
	maxIndex = 128 << 20
	// maxIrregularIndex bounds one that needs a full YAML parser, which takes
	// some 30 times the index's size in memory.
	maxIrregularIndex = 4 << 20
)

var errNotAnIndex = errors.New("the answer is not a chart index (is it a web page?); check the repository's URL and login")

// entry is one version of a chart.
type entry struct {
	version, url, digest, created string
}

// index holds the entries of each chart.
type index map[string][]entry

// listing is an entry as an index writes it.
type listing struct {
	Name    string   `json:"name" yaml:"name"`
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest" yaml:"digest"`
	Created string   `json:"created" yaml:"created"`
	URLs    []string `json:"urls" yaml:"urls"`
}

// add skips a listing that cannot be installed, as Helm does.
func (x index) add(chart string, l listing) {
	if l.Name == "" || l.Version == "" || len(l.URLs) == 0 || l.URLs[0] == "" {
		return
	}
	e := entry{version: l.Version, url: l.URLs[0], digest: strings.ToLower(strings.TrimPrefix(l.Digest, "sha256:"))}
	if e.digest == "" {
		e.created = l.Created // the only sign that the archive was replaced
	}
	x[chart] = append(x[chart], e)
}

// revision changes when what is on offer does.
func (x index) revision() string {
	var charts []string
	for _, chart := range slices.Sorted(maps.Keys(x)) {
		parts := []string{chart}
		for _, e := range x[chart] {
			parts = append(parts, e.version, cmp.Or(e.digest, e.url), e.created)
		}
		charts = append(charts, digest.Of(parts...))
	}
	return digest.Of(charts...)
}

// readIndex reads an index in YAML or JSON as it streams by.
func readIndex(r io.Reader) (index, error) {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10)
	start, _ := text.Peek(512) // an error comes again with the next read
	start = bytes.TrimSpace(start)
	if bytes.HasPrefix(start, []byte("<")) {
		return nil, errNotAnIndex
	}
	scan := scanYAML
	if bytes.HasPrefix(start, []byte("{")) {
		scan = scanJSON
	}
	var seen head
	x, err := scan(io.TeeReader(text, &seen))
	if !errors.Is(err, errIrregular) {
		return x, err
	}
	if _, err := io.Copy(&seen, io.LimitReader(text, maxIrregularIndex+1)); err != nil {
		return nil, err
	}
	if seen.overflowed {
		return nil, fmt.Errorf("%w, and such an index may be at most %d MiB; write it with `helm repo index`", err, maxIrregularIndex>>20)
	}
	return parseIndex(seen.data)
}

// head keeps the start of a stream, for a second reading.
type head struct {
	data       []byte
	overflowed bool
}

func (h *head) Write(p []byte) (int, error) {
	if h.overflowed = h.overflowed || len(h.data)+len(p) > maxIrregularIndex; h.overflowed {
		h.data = nil
	} else {
		h.data = append(h.data, p...)
	}
	return len(p), nil
}

// parseIndex reads any YAML, all at once.
func parseIndex(data []byte) (index, error) {
	var doc struct {
		Entries yaml.Node `yaml:"entries"`
	}
	var charts map[string]yaml.Node
	if yaml.Unmarshal(data, &doc) != nil || doc.Entries.IsZero() || doc.Entries.Decode(&charts) != nil {
		return nil, errNotAnIndex
	}
	x := index{}
	for chart, node := range charts {
		var items []yaml.Node
		if node.Decode(&items) != nil {
			continue
		}
		for _, item := range items {
			var l listing
			if item.Decode(&l) == nil {
				x.add(chart, l)
			}
		}
	}
	return x, nil
}

// scanJSON holds one chart's listings at a time.
func scanJSON(r io.Reader) (index, error) {
	d := json.NewDecoder(r)
	var x index
	err := eachMember(d, func(key string) error {
		if key != "entries" {
			return d.Decode(new(json.RawMessage))
		}
		x = index{}
		return eachMember(d, func(chart string) error {
			var listings []listing
			var wrongType *json.UnmarshalTypeError // the decoder skips such a field and goes on
			if err := d.Decode(&listings); err != nil && !errors.As(err, &wrongType) {
				return err
			}
			for _, l := range listings {
				x.add(chart, l)
			}
			return nil
		})
	})
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, errIrregular // it may be YAML in flow style
	case errors.Is(err, io.EOF), err == nil && x == nil:
		return nil, errNotAnIndex
	}
	return x, err
}

// eachMember calls read for each key of the object, or null, that comes next.
func eachMember(d *json.Decoder, read func(key string) error) error {
	open, err := d.Token()
	if err != nil || open == nil {
		return err
	}
	if open != json.Delim('{') {
		return errNotAnIndex
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := read(key); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

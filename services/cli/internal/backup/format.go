package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// The first and the last line are comments, which kubectl skips.
const (
	headerPrefix  = "# wheelhouse backup, format "
	header        = headerPrefix + "1\n"
	trailerPrefix = "# end of the backup, sha256 "
)

// Encode gives the text of a backup.
func Encode(objects []Object, taken time.Time) ([]byte, error) {
	out := bytes.NewBufferString(header)
	fmt.Fprintf(out, "# Taken at %s. It holds secrets. Load it with: wheelhouse restore -f FILE\n", taken.UTC().Format(time.RFC3339))
	for _, obj := range objects {
		document, ok := encodeObject(obj)
		if !ok {
			return nil, fmt.Errorf("%s cannot be written as YAML that reads back the same", idOf(obj))
		}
		out.WriteString("---\n")
		out.Write(document)
	}
	fmt.Fprintf(out, "%s%x\n", trailerPrefix, sha256.Sum256(out.Bytes()))
	return out.Bytes(), nil
}

// encodeObject falls back on JSON, which is YAML too, for what the YAML library
// does not carry unchanged: some control characters, and a key named "<<".
func encodeObject(obj Object) (document []byte, ok bool) {
	data, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, false
	}
	readsBack := func(document []byte) bool {
		again, err := kube.Decode(string(document))
		return err == nil && len(again) == 1 && sameJSON(again[0].Object, obj.Object)
	}
	if document, err = yaml.JSONToYAML(data); err == nil && readsBack(document) {
		return document, true
	}
	document = nil
	for _, r := range string(data) {
		if r <= 0xffff && !unicode.IsPrint(r) {
			document = fmt.Appendf(document, `\u%04x`, r)
		} else {
			document = append(document, string(r)...)
		}
	}
	document = append(document, '\n')
	return document, readsBack(document)
}

func sameJSON(a, b any) bool {
	left, _ := json.Marshal(a) // both were decoded from JSON
	right, _ := json.Marshal(b)
	return bytes.Equal(left, right)
}

// Decode reads the text of a backup, and refuses one that is not whole.
func Decode(data []byte) ([]Object, error) {
	content := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	switch {
	case strings.TrimSpace(content) == "":
		return nil, errors.New("it is empty")
	case !strings.HasPrefix(content, headerPrefix):
		return nil, errors.New("it does not begin as the output of `wheelhouse backup` does; load other manifests with kubectl")
	}
	end := strings.LastIndex(content, "\n"+trailerPrefix) + 1
	switch {
	case end == 0:
		return nil, errors.New("it is cut short: its last line is missing; use another copy")
	case !strings.HasPrefix(content, header):
		return nil, errors.New("its format is not known to this version; use the wheelhouse that wrote it, or a newer one")
	case strings.TrimSpace(content[end:]) != fmt.Sprintf("%s%x", trailerPrefix, sha256.Sum256([]byte(content[:end]))):
		return nil, errors.New("it is damaged: its checksum does not match; use another copy or, if you edited it on purpose, load it with `kubectl create -f`")
	}
	objects, err := kube.Decode(content[:end])
	if err != nil {
		return nil, errors.New("it is not valid YAML; use another copy") // the parser would quote it
	}
	for _, obj := range objects {
		if roleOf(obj) == unknown {
			return nil, fmt.Errorf("it holds %s, of a kind that this version does not restore; use the wheelhouse that wrote it", idOf(obj))
		}
	}
	return objects, nil
}

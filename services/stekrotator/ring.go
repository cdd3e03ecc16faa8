package stekrotator

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
)

const (
	// keysFile holds all keys, for dnsdist and HAProxy.
	keysFile = "stek.keys"
	// shortKey is the size of the AES-128 keys that nginx and HAProxy also read.
	shortKey = 48
)

// files are the items of a Secret.
type files map[string][]byte

func nginxFile(position int) string { return fmt.Sprintf("stek.%d.key", position) }

var isKeyFile = regexp.MustCompile(`^stek\.(keys|\d+\.key)$`).MatchString

func keySize(format stekdef.Format) int {
	if format == stekdef.DnsdistGnuTLS {
		return 64
	}
	return 80
}

// ring is a key set by role. Every key decrypts.
type ring struct {
	old     [][]byte // oldest first
	current []byte   // encrypts
	staged  []byte   // will encrypt next; may be nil
	spare   []byte   // holds the staged key's place in HAProxy's file
}

// files lays the keys out as the server wants them, and drops the oldest that
// do not fit. Places that must be filled get a filler, which never encrypts.
func (r ring) files(set stekdef.Set, filler func() []byte) files {
	var staged [][]byte
	if r.staged != nil {
		staged = [][]byte{r.staged}
	}
	room := set.Keep - 1 - len(staged)
	if set.Format == stekdef.HAProxy {
		room = 1 // it reads three keys, whatever the file holds
	}
	old := slices.Clone(r.old[max(len(r.old)-room, 0):])

	switch set.Format {
	case stekdef.DnsdistGnuTLS:
		return files{keysFile: r.current}
	case stekdef.Dnsdist:
		return files{keysFile: bytes.Join(slices.Concat(staged, old, [][]byte{r.current}), nil)}
	}
	// nginx's configuration names each file, so their number must not vary either.
	for len(old) < room {
		old = slices.Insert(old, 0, filler())
	}
	if set.Format == stekdef.Nginx {
		slices.Reverse(old)
		return nginxFiles(slices.Concat([][]byte{r.current}, staged, old))
	}
	last := r.staged
	if last == nil {
		if last = r.spare; last == nil {
			last = filler()
		}
	}
	return haproxyFile([][]byte{old[0], r.current, last})
}

func nginxFiles(keys [][]byte) files {
	all := files{}
	for i, key := range keys {
		all[nginxFile(i)] = key
	}
	return all
}

func haproxyFile(keys [][]byte) files {
	var text []byte
	for _, key := range keys {
		text = append(base64.StdEncoding.AppendEncode(text, key), '\n')
	}
	return files{keysFile: text}
}

// readRing is the reverse of files. It reports false if the keys do not fit the format.
func readRing(format stekdef.Format, data files, staged bool) (r ring, ok bool) {
	keys, err := readKeys(format, data)
	if err != nil {
		return r, false
	}
	last := len(keys) - 1
	staged = staged && last > 0
	switch format {
	case stekdef.HAProxy:
		if r.old, r.current, r.spare = keys[:last-1:last-1], keys[last-1], keys[last]; staged {
			r.staged, r.spare = r.spare, nil
		}
	case stekdef.Nginx:
		if r.current, r.old = keys[0], keys[1:]; staged {
			r.staged, r.old = r.old[0], r.old[1:]
		}
		slices.Reverse(r.old)
	default:
		if r.old, r.current = keys[:last:last], keys[last]; staged {
			r.staged, r.old = r.old[0], r.old[1:]
		}
	}
	return r, true
}

// readKeys returns at least one key, in the order of the files. An error quotes none.
func readKeys(format stekdef.Format, data files) (keys [][]byte, err error) {
	size, first := keySize(format), keysFile
	if format == stekdef.Nginx {
		first = nginxFile(0)
	}
	content := data[first]
	if len(content) == 0 {
		return nil, fmt.Errorf("has no keys in an item named %s; put them there", first)
	}
	switch format {
	case stekdef.Nginx:
		for i := 0; data[nginxFile(i)] != nil; i++ {
			if keys = append(keys, data[nginxFile(i)]); len(keys[i]) != size && len(keys[i]) != shortKey {
				return nil, fmt.Errorf("has %d bytes in %s; nginx needs %d or %d raw bytes in each item", len(keys[i]), nginxFile(i), size, shortKey)
			}
		}
		return keys, nil
	case stekdef.HAProxy:
		return readLines(string(content), size)
	}
	if len(content)%size != 0 || format == stekdef.DnsdistGnuTLS && len(content) != size {
		return nil, fmt.Errorf("has %d bytes of keys; %s needs raw keys of %d bytes each (with GnuTLS, only one), and no base64 or line break", len(content), format, size)
	}
	return slices.Collect(slices.Chunk(content, size)), nil
}

func readLines(text string, size int) (keys [][]byte, _ error) {
	for i, line := range strings.Fields(strings.TrimPrefix(text, "\ufeff")) {
		key, err := base64.StdEncoding.DecodeString(line)
		if keys = append(keys, key); err != nil || len(key) != len(keys[0]) || len(key) != size && len(key) != shortKey {
			return nil, fmt.Errorf("has a wrong key number %d; HAProxy needs one base64 key on each line, all of %d bytes or all of %d", i+1, size, shortKey)
		}
	}
	if len(keys) < 3 {
		return nil, fmt.Errorf("has only %d of the 3 keys that HAProxy needs; add more", len(keys))
	}
	return keys, nil
}

package secretdef

import (
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
)

type kind string

const (
	alphanumeric kind = "alphanumeric"
	hexadecimal  kind = "hex"
	base64Text   kind = "base64"
	uuid         kind = "uuid"
	password     kind = "password"

	uuidLength = 36
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
	// symbols has no quote, backslash, dollar or space, so it survives quoting in a shell or a config file.
	symbols = "!#%&()*+,-./:<=>?@[]^_{|}~"
)

var alphabets = map[kind]string{
	alphanumeric: lower + upper + digits,
	hexadecimal:  digits + "abcdef",
	base64Text:   lower + upper + digits + "+/",
}

// Generator makes values of one shape.
type Generator struct {
	kind                    kind
	length, digits, symbols int
	noUpper                 bool
	transform               transform
}

// Generate returns a new value from the system's random source.
func (g *Generator) Generate() []byte { return g.generate(rand.New(systemSource{})) }

// systemSource puts crypto/rand under math/rand's IntN and Shuffle, which have no modulo bias.
type systemSource struct{}

func (systemSource) Uint64() uint64 {
	var b [8]byte
	_, _ = cryptorand.Read(b[:]) // it never fails
	return binary.LittleEndian.Uint64(b[:])
}

func (g *Generator) generate(r *rand.Rand) []byte {
	var value []byte
	draw := func(alphabet string, count int) {
		for range count {
			value = append(value, alphabet[r.IntN(len(alphabet))])
		}
	}
	switch g.kind {
	case uuid:
		draw(alphabets[hexadecimal], 30)
		// Version 4, in the variant of RFC 9562.
		value = fmt.Appendf(nil, "%s-%s-4%s-%c%s-%s", value[:8], value[8:12], value[12:15], "89ab"[r.IntN(4)], value[15:18], value[18:])
	case password:
		letters := lower + upper
		if g.noUpper {
			letters = lower
		}
		draw(letters, g.length-g.digits-g.symbols)
		draw(digits, g.digits)
		draw(symbols, g.symbols)
		r.Shuffle(len(value), func(i, j int) { value[i], value[j] = value[j], value[i] })
	default:
		draw(alphabets[g.kind], g.length)
	}
	return g.transform.apply(value)
}

type transform string

const (
	sha256Hex transform = "sha256"
	base64Of  transform = "b64enc"
)

func (t transform) apply(value []byte) []byte {
	switch t {
	case sha256Hex:
		sum := sha256.Sum256(value)
		return hex.AppendEncode(nil, sum[:])
	case base64Of:
		return base64.StdEncoding.AppendEncode(nil, value)
	default:
		return value
	}
}

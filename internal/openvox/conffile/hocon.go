package conffile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	bareKey     = regexp.MustCompile(`^[a-z][a-z_-]*$`)
	javaInteger = regexp.MustCompile(`^[+-]?\p{Nd}+$`)
)

// CheckHOCON reports text that the server changes after it has parsed the
// file, which no quoting prevents.
func CheckHOCON(text string) error {
	switch {
	case javaInteger.MatchString(text):
		return errors.New("the server would read this text as a number; add a letter to it")
	case strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`):
		return errors.New("the server would strip the outer double quotes; remove them")
	}
	return nil
}

// HOCON writes doc with every string as a JSON string, in which HOCON sees no
// substitution, comment or concatenation.
func HOCON(doc Object) string {
	var w hoconWriter
	w.fields(doc, "")
	return w.String()
}

type hoconWriter struct{ strings.Builder }

const hoconIndent = "    "

func (w *hoconWriter) fields(o Object, indent string) {
	for _, f := range o {
		w.WriteString(indent)
		if bareKey.MatchString(f.Key) {
			w.WriteString(f.Key)
		} else {
			w.quote(f.Key)
		}
		w.WriteString(": ")
		w.value(f.Value, indent)
		w.WriteString("\n")
	}
}

func (w *hoconWriter) value(value any, indent string) {
	switch v := value.(type) {
	case string:
		w.quote(v)
	case bool, int32:
		fmt.Fprint(w, v)
	case List:
		w.list(v, indent)
	case Object:
		if len(v) == 0 {
			w.WriteString("{}")
			return
		}
		w.WriteString("{\n")
		w.fields(v, indent+hoconIndent)
		w.WriteString(indent + "}")
	default:
		panic(fmt.Sprintf("conffile: cannot write a %T", value))
	}
}

// list puts scalars on one line, and objects one below the other.
func (w *hoconWriter) list(list List, indent string) {
	first, between, last := "", ", ", ""
	inner := indent + hoconIndent
	if slices.ContainsFunc(list, func(v any) bool { _, ok := v.(Object); return ok }) {
		first, between, last = "\n"+inner, ",\n"+inner, "\n"+indent
	}
	w.WriteString("[" + first)
	for i, item := range list {
		if i > 0 {
			w.WriteString(between)
		}
		w.value(item, inner)
	}
	w.WriteString(last + "]")
}

// quote differs from encoding/json in escaping all that a terminal would not
// show, such as DEL and direction overrides. Characters beyond U+FFFF stay as
// they are, because ruby-hocon does not join escaped surrogates.
func (w *hoconWriter) quote(text string) {
	w.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			w.WriteByte('\\')
			w.WriteRune(r)
		case r <= 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(w, `\u%04x`, r)
		default:
			w.WriteRune(r)
		}
	}
	w.WriteByte('"')
}

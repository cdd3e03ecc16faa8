// Package conffile writes the four formats that an OpenVox server reads.
//
// A value reaches its reader as the text it was, never as syntax. Where a
// format or its reader cannot carry some text, a Check function says why, and
// callers must ask it about every text that comes from a user.
package conffile

// Object is a mapping that keeps its order. A value is a string, a bool, an
// int32, a List or an Object; the writers panic on any other type.
type Object []Field

// Field is one entry of an Object.
type Field struct {
	Key   string
	Value any
}

// List is a sequence of the values that an Object may hold.
type List []any

// With returns o with one more field at its end.
func (o Object) With(key string, value any) Object {
	return append(o[:len(o):len(o)], Field{key, value})
}

// Of returns an Object of one field.
func Of(key string, value any) Object {
	return Object{{key, value}}
}

// Strings returns texts as a List.
func Strings(texts ...string) List {
	list := make(List, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

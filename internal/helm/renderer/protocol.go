package renderer

import "github.com/wheelhouse-operator/wheelhouse/internal/helm"

// Parent and child take turns, in gob. The child begins with an empty fromChild
// to say that it is ready. The parent then sends a request, answers the child's
// questions, and gets a result or an error, after which it may send the next.

const (
	// childFlag is the first argument of a child, and its memory limit the second.
	// A program that does not know the flag refuses it, and so starts nothing else.
	childFlag = "--render-child"
	// replyFD is where the child writes, so that a stray print cannot garble a message.
	replyFD = 3
)

type toChild struct {
	Request *helm.WireRequest
	// CanLookup goes with a Request.
	CanLookup bool

	// Answer or Error follows a question.
	Answer []byte
	Error  string
}

type fromChild struct {
	// Lookup and SchemaURL are questions.
	Lookup    *helm.LookupKey
	SchemaURL string

	Result   *helm.WireResult
	Error    string
	TooLarge bool
}

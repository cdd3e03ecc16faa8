package serviceconfig

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Kubernetes writes one object at a time, and a commit has many. So a Source
// first marks each service config that the commit bears on, then writes the
// rest, and then replaces each mark with the commit. A marked service config is
// neither merged nor carried out, and counts as not ready for its dependents.
const (
	// AnnotationCommit holds an api.Commit, as JSON.
	AnnotationCommit = "wheelhouse.dev/commit"
	// ApplyingPrefix and a Source's name are the mark. Its value is the commit's ID.
	ApplyingPrefix = "applying.wheelhouse.dev/"
)

// Applying returns a Source that is writing a service config's input, or "".
func Applying(obj metav1.Object) (source, commit string) {
	for key, value := range obj.GetAnnotations() {
		if name, marked := strings.CutPrefix(key, ApplyingPrefix); marked && (source == "" || name < source) {
			source, commit = name, value
		}
	}
	return source, commit
}

// Marked reports whether a Source is writing a service config's input.
func Marked(obj metav1.Object) bool {
	source, _ := Applying(obj)
	return source != ""
}

// CommitOf is the last commit that changed a service config's input. It is zero if no Source has.
func CommitOf(obj metav1.Object) (c api.Commit) {
	if text := obj.GetAnnotations()[AnnotationCommit]; text == "" || json.Unmarshal([]byte(text), &c) != nil {
		return api.Commit{}
	}
	return api.Commit{Source: kube.Printable(c.Source), ID: kube.Printable(c.ID), Author: kube.Printable(c.Author), Subject: kube.Printable(c.Subject)}
}

// CommitState changes when a Source begins to write a service config's input, and when it ends.
func CommitState(obj metav1.Object) string {
	source, commit := Applying(obj)
	return source + " " + commit + " " + obj.GetAnnotations()[AnnotationCommit]
}

// PendingCommit is the commit that the input under way came from, or zero for input from other hands.
func PendingCommit(ssc *api.ShturvalServiceConfig) api.Commit {
	if ssc.Status.CommitRevision > ssc.Status.InstalledRevision {
		return ssc.Status.Commit
	}
	return api.Commit{}
}

// ShortCommit is the start of a commit's hash, or of a digest.
func ShortCommit(id string) string {
	kept := strings.Index(id, ":") + 1 + 7
	return id[:min(len(id), kept)]
}

// DescribeCommit is the form for messages: `1a2b3c4 by Platform team ("Raise the limit")`.
func DescribeCommit(c api.Commit) string {
	text := ShortCommit(c.ID)
	if c.Author != "" {
		text += " by " + c.Author
	}
	if c.Subject != "" {
		text += fmt.Sprintf(" (%q)", c.Subject)
	}
	return text
}

// CommitAttributes describe a commit on a span.
func CommitAttributes(c api.Commit) []attribute.KeyValue {
	if c.ID == "" {
		return nil
	}
	return []attribute.KeyValue{
		attribute.String("wheelhouse.source", c.Source), attribute.String("vcs.ref.head.revision", c.ID), attribute.String("wheelhouse.commit.author", c.Author),
	}
}

package faults

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// input counts a release's edits: those of its spec, of its patch and of its Secret.
// The chart writes it into the release's ConfigMap, so it is also in every manifest.
type input [3]int

var inputText = regexp.MustCompile(`edits-(\d+)-(\d+)-(\d+)`)

func parseInput(text string) (in input) {
	if match := inputText.FindStringSubmatch(text); match != nil {
		for i := range in {
			in[i], _ = strconv.Atoi(match[i+1])
		}
	}
	return in
}

func (in input) String() string { return fmt.Sprintf("edits-%d-%d-%d", in[0], in[1], in[2]) }

// behind reports whether a part is older than the other's. One that is missing has no age.
func (in input) behind(other input) bool {
	for i, count := range in {
		if count > 0 && count < other[i] {
			return true
		}
	}
	return false
}

type factKind string

const (
	// edited: one part of the input was set to a count, which is 0 while its object is missing.
	edited factKind = "edited"
	// judged: the service config was written.
	judged factKind = "judged"
	// recorded: a Helm record was written.
	recorded factKind = "recorded"
	// applied: the release's ConfigMap was written, and not by hand.
	applied factKind = "applied"
	// drifted: it was edited by hand.
	drifted factKind = "drifted"
	// written: another object of the release, or a hook, was created or changed.
	written factKind = "written"
	// hooked: the pre-install hook was created.
	hooked factKind = "hooked"
	// removed: the deletion of an object of the release began.
	removed factKind = "removed"
)

// config is what a service config says.
type config struct {
	ready bool
	needs []string
	// What a person has asked for. approved is a plan's id.
	suspend, rollBack, removal bool
	approved                   string
	// plan is the one that waits.
	plan string
	// suspended is the condition Suspended.
	suspended bool
	// announced is true while Install says that an operation has been decided on, or is being tried again.
	announced bool
}

// stopped reports whether a person who has suspended the release is told that nothing more is written.
func (c config) stopped() bool { return c.suspend && c.suspended }

// fact is what one write means for one release.
type fact struct {
	kind    factKind
	at      time.Time
	release string

	part, count int // edited

	config // judged

	input    input  // recorded, applied, and removed for an object that one input alone has
	revision int    // recorded
	status   string // recorded; empty once the record is deleted
	held     bool   // recorded

	object string // written, removed
	claim  bool   // removed
	// detail is for whoever reads a history.
	detail string
}

func (f fact) rollback() bool { return f.status == "pending-rollback" }

func (f fact) String() string {
	var what string
	switch f.kind {
	case edited:
		what = fmt.Sprintf("part %d to %d", f.part, f.count)
	case judged:
		what = fmt.Sprintf("%+v %s", f.config, f.detail)
	case recorded:
		what = fmt.Sprintf("revision %d of %s, %s, held=%t", f.revision, f.input, cmp.Or(f.status, "deleted"), f.held)
	case applied:
		what = f.input.String()
	}
	return fmt.Sprintf("%s %s %s%s", f.at.Format("15:04:05.000"), f.kind, what, f.object)
}

func number(text string) int { n, _ := strconv.Atoi(text); return n }

// facts reads a history's writes, without the help of wheelhouse's own counters.
func (h history) facts() []fact {
	var facts []fact
	before := map[types.UID]write{}
	for _, w := range h.writes {
		f := fact{at: w.at, release: w.GetName()}
		edit := func(part int, count string) {
			if f.kind, f.part = edited, part; !w.deleted {
				f.count = number(count)
			}
		}
		inReleases := w.GetNamespace() == namespace
		switch kind := w.GetKind(); {
		case kind == "ShturvalServiceConfig" && strings.HasPrefix(f.release, prefix):
			if edit(0, w.text("spec", "customvalues", "spec")); before[w.GetUID()].Unstructured == nil || before[w.GetUID()].GetGeneration() != w.GetGeneration() {
				facts = append(facts, f)
			}
			f.kind, before[w.GetUID()] = judged, w
			f.config, f.detail = readConfig(w)
		case kind == "ShturvalServicePatch" && strings.HasPrefix(f.release, prefix):
			edit(1, w.text("spec", "customvalues", "patch"))
		case inReleases && kind == "Secret" && strings.HasSuffix(f.release, "-values"):
			f.release = strings.TrimSuffix(f.release, "-values")
			edit(2, string(w.secretData("count")))
		case inReleases && kind == "Secret" && w.GetLabels()["owner"] == "helm":
			f.kind, f.release, f.revision = recorded, w.GetLabels()["name"], number(w.GetLabels()["version"])
			if content, err := helm.Decode(w.secretData("release")); err == nil {
				f.input = parseInput(content.Manifest())
			}
			if !w.deleted {
				f.status, f.held = w.GetLabels()["status"], w.GetAnnotations()["wheelhouse.dev/holder"] != ""
			}
		case inReleases && len(w.GetOwnerReferences()) == 0 && (w.GetLabels()["app.kubernetes.io/managed-by"] == "Helm" || w.isHook()):
			f, before[w.GetUID()] = readObject(before[w.GetUID()], w), w
		}
		if f.kind != "" {
			facts = append(facts, f)
		}
	}
	return facts
}

func readConfig(w write) (c config, install string) {
	annotations := w.GetAnnotations()
	c = config{
		ready: w.text("status", "ready") == "true", needs: strings.Fields(strings.Trim(w.text("spec", "dependency"), "[]")),
		rollBack: annotations[api.AnnotationRollback] != "", approved: annotations[api.AnnotationApprove], plan: w.text("status", "pendingPlan"),
		removal: w.deleted || w.GetDeletionTimestamp() != nil || w.text("spec", "mode") == "absent",
	}
	_, c.suspend = annotations[api.AnnotationSuspend]
	field, _, _ := unstructured.NestedFieldNoCopy(w.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, item := range conditions {
		switch condition, _ := item.(map[string]any); condition["type"] {
		case api.ConditionSuspended:
			c.suspended = condition["status"] == "True"
		case api.ConditionInstall:
			c.announced = condition["status"] == "Unknown" || slices.Contains([]any{
				api.ReasonErrorInstallService, api.ReasonErrorUpdateService, api.ReasonErrorRollbackService,
			}, condition["reason"])
			install = fmt.Sprint(condition["reason"], ": ", condition["message"])
		}
	}
	return c, install
}

func (w write) isHook() bool { return w.GetAnnotations()["helm.sh/hook"] != "" }

// readObject tells who wrote an object of a release by what changed: Kubernetes
// writes only statuses, annotations and finalizers, and a hand only the greeting.
// The fact has no kind if it was Kubernetes. old is empty for a new object.
func readObject(old, w write) fact {
	f := fact{at: w.at, release: w.GetName()[:len(releaseName(0))], object: w.GetKind() + " " + w.GetName()}
	isNew := old.Unstructured == nil
	switch going := w.deleted || w.GetDeletionTimestamp() != nil; {
	case going && !isNew && old.GetDeletionTimestamp() != nil:
	case going && w.isHook():
		f.kind = written
	case going:
		f.kind, f.input, f.claim = removed, parseInput(w.GetName()), w.GetKind() == "PersistentVolumeClaim"
	case isNew && strings.HasSuffix(w.GetName(), installHookSuffix):
		f.kind = hooked
	case !isNew && reflect.DeepEqual([]any{old.Object["spec"], old.Object["data"], old.GetLabels()}, []any{w.Object["spec"], w.Object["data"], w.GetLabels()}):
	case w.text("data", "input") == "":
		f.kind = written
	case !isNew && w.text("data", "greeting") == editedByHand && old.text("data", "input") == w.text("data", "input"):
		f.kind, f.object = drifted, ""
	default:
		f.kind, f.input, f.object = applied, parseInput(w.text("data", "input")), ""
	}
	return f
}

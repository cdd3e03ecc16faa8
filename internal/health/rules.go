package health

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// costLimit bounds one evaluation, at the figure that Kubernetes gives a validation rule.
const costLimit = 1_000_000

// An expression is not type-checked, so it may name any top-level field.
var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings())
})

// Rules are a service config's own health checks, by kind.
type Rules map[schema.GroupKind][]rule

type rule struct {
	field   string
	program cel.Program
	// whenTrue is the verdict if the expression holds.
	whenTrue Verdict
}

// Compile prepares spec.healthChecks.
func Compile(checks []api.HealthCheck) (Rules, error) {
	rules := Rules{}
	for i, check := range checks {
		kind := schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind()
		if rules[kind] != nil {
			return nil, fmt.Errorf("spec.healthChecks[%d]: the kind %s has a check already; join the two", i, check.Kind)
		}
		for _, expr := range []struct {
			name, text string
			whenTrue   Verdict
		}{
			{"inProgress", check.InProgress, Verdict{Problem: "is in progress, by its health check"}},
			{"failed", check.Failed, Verdict{Problem: "has failed, by its health check", Failed: true}},
			{"current", check.Current, Verdict{}},
		} {
			if expr.text == "" && !expr.whenTrue.Healthy() {
				continue
			}
			field := fmt.Sprintf("spec.healthChecks[%d].%s", i, expr.name)
			program, err := compile(expr.text)
			if err != nil {
				return nil, fmt.Errorf("%s is not a CEL expression: %w", field, err)
			}
			rules[kind] = append(rules[kind], rule{field, program, expr.whenTrue})
		}
	}
	return rules, nil
}

func compile(text string) (cel.Program, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Parse(text)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	return env.Program(ast, cel.CostLimit(costLimit))
}

// Covers reports whether objects of a kind need to be judged.
func (r Rules) Covers(kind schema.GroupKind) bool { return r[kind] != nil || Varies(kind) }

// Reader returns an object, or nil if there is none.
type Reader func(context.Context, kube.Ref) (*unstructured.Unstructured, error)

// Assess uses the check for the object's kind, or else the built-in rules. It reads nothing but the class of a pending claim.
func (r Rules) Assess(ctx context.Context, obj *unstructured.Unstructured, read Reader) (Verdict, error) {
	if rules := r[obj.GroupVersionKind().GroupKind()]; rules != nil {
		return evaluate(rules, obj), nil
	}
	if ref, ok := AwaitedClass(obj); ok {
		class, err := read(ctx, ref)
		return assessPendingClaim(obj, class), err
	}
	return Assess(obj), nil
}

// Passes reports whether there is a check for the object's kind, and the object passes it.
func (r Rules) Passes(obj *unstructured.Unstructured) bool {
	rules := r[obj.GroupVersionKind().GroupKind()]
	return rules != nil && evaluate(rules, obj).Healthy()
}

func evaluate(rules []rule, obj *unstructured.Unstructured) Verdict {
	if statusLags(obj) {
		return outdated
	}
	variables := map[string]any{"self": obj.Object}
	for name, value := range obj.Object {
		variables[name] = value
	}
	verdict := Verdict{Problem: "is not current yet, by its health check"}
	for _, rule := range rules {
		out, _, err := rule.program.Eval(variables)
		if err != nil {
			// A status often lacks a field until its controller has run, and
			// "failed" often names one that a healthy object never has.
			if rule.whenTrue.Healthy() {
				verdict.Problem = fmt.Sprintf("is not current yet: %s gives: %v", rule.field, err)
			}
			continue
		}
		holds, ok := out.Value().(bool)
		if !ok {
			return Verdict{Problem: "cannot be judged: " + rule.field + " gives neither true nor false"}
		}
		if holds {
			return rule.whenTrue
		}
	}
	return verdict
}

package backup

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// suspendedForRestore is the reason with which a restore suspends a release, and by which it knows its own suspensions.
const suspendedForRestore = "a backup is being restored; if that was interrupted, run wheelhouse restore again"

// Check has the API server try each write without carrying it out, and returns all
// refusals. The server cannot try one in a namespace that is still to be created.
func (p Plan) Check(ctx context.Context, c *kube.Client) error {
	var refusals []error
	coming := map[string]bool{}
	for _, s := range p {
		if !s.Writes() || coming[s.Ref.Namespace] {
			continue
		}
		if roleOf(s.saved) == namespace {
			coming[s.Ref.Name] = true
		}
		err := s.write(ctx, c, metav1.DryRunAll)
		if err != nil && !kube.Refused(err) {
			return s.explain(err)
		}
		refusals = append(refusals, s.explain(err))
	}
	return errors.Join(refusals...)
}

// Load carries the plan out, and calls done after each write. It stops at the
// first failure, since what follows may need that object; only service configs need none of each other.
func (p Plan) Load(ctx context.Context, c *kube.Client, done func(Step)) error {
	// A running wheelhouse would act on each passing state of a release's input.
	for _, s := range p {
		if roleOf(s.saved) == serviceConfig && s.live != nil && p.changesInputOf(s) {
			if err := setSuspension(ctx, c, s.Ref.Name, true); err != nil {
				return err
			}
		}
	}
	var failures []error
	for _, s := range p {
		var err error
		if s.Writes() {
			if err = s.explain(s.write(ctx, c)); err == nil {
				done(s)
			}
		}
		if roleOf(s.saved) != serviceConfig && err != nil {
			return errors.Join(append(failures, err)...)
		}
		if roleOf(s.saved) == serviceConfig && err == nil {
			err = setSuspension(ctx, c, s.Ref.Name, false)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// changesInputOf reports whether the plan writes a patch, a source of values, a record or an object of a service config's release.
func (p Plan) changesInputOf(config Step) bool {
	release := serviceconfig.WantedRelease(asServiceConfig(config.saved))
	sources := slices.Concat(namedBy(config.saved, ""), namedBy(config.live, ""))
	return slices.ContainsFunc(p, func(s Step) bool {
		return s.Writes() && (releaseOf(s.saved) == release || slices.Contains(sources, kube.RefOf(s.saved)) ||
			roleOf(s.saved) == patch && configOf(s.saved) == config.Ref.Name)
	})
}

// setSuspension suspends a service config, or ends a suspension that a restore began. It leaves a person's alone.
func setSuspension(ctx context.Context, c *kube.Client, name string, on bool) error {
	configs := c.Metadata.Resource(serviceconfig.Resource)
	err := kube.RetryOnConflict(func() error {
		ssc, err := configs.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		reason, suspended := ssc.Annotations[api.AnnotationSuspend]
		value := "null"
		switch {
		case on && !suspended:
			value = fmt.Sprintf("%q", suspendedForRestore)
		case on || reason != suspendedForRestore:
			return nil
		}
		change := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%s}}}`, ssc.ResourceVersion, api.AnnotationSuspend, value)
		_, err = configs.Patch(ctx, name, types.MergePatchType, change, metav1.PatchOptions{})
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("set %s on the service config %s: %w", api.AnnotationSuspend, name, err)
	}
	return nil
}

var errChanged = errors.New("it was changed after it had been compared with the backup")

// write is strict, since a CRD that is older than the backup would drop the fields that it does not know.
func (s Step) write(ctx context.Context, c *kube.Client, dryRun ...string) error {
	ref := kube.RefOf(s.saved)
	objects, err := c.For(ctx, ref)
	if err != nil {
		return err
	}
	if s.Action == Create {
		_, err := objects.Create(ctx, s.saved, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		if !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return kube.RetryOnConflict(func() error {
		now, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case err != nil:
			return err
		case s.Action == Create && (slices.Contains([]role{namespace, keptCopy, ticketKeys}, roleOf(now)) || differences(s.saved, now) == nil):
			return nil // wheelhouse was first
		case s.Action == Create || !sameJSON(contentFields(now), contentFields(s.live)):
			return errChanged
		}
		_, err = objects.Update(ctx, overwritten(s.saved, now), metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		return err
	})
}

// explain names the object. Of a refusal that may quote secrets, it passes on only the reason and the fields.
func (s Step) explain(err error) error {
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return nil
	case apierrors.IsBadRequest(err) && s.Ref.Group != "" && unknownField.MatchString(err.Error()):
		return fmt.Errorf("%s %s: %s; upgrade the chart shturval-services-crds", s.Action, s.Ref, unknownField.FindString(err.Error()))
	case !errors.As(err, &answer) || s.Ref.Kind != "Secret" && roleOf(s.saved) != repository:
		return fmt.Errorf("%s %s: %w", s.Action, s.Ref, err)
	}
	status, fields := answer.Status(), ""
	for i := 0; status.Details != nil && i < len(status.Details.Causes); i++ {
		if field := status.Details.Causes[i].Field; field != "" {
			fields += ", at " + field
		}
	}
	return fmt.Errorf("%s %s: the API server answered %d %s%s; check your rights, quotas and admission policies, and delete the object first if it is immutable or of another type",
		s.Action, s.Ref, status.Code, status.Reason, fields)
}

var unknownField = regexp.MustCompile(`unknown field "[^"]*"`)

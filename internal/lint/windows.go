package lint

import (
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// checkWindows reads each ChangeWindow as the executor would.
func checkWindows(all []subject, now time.Time) {
	configs := slices.DeleteFunc(slices.Clone(all), func(s subject) bool { return s.GetKind() != api.KindServiceConfig })
	for _, s := range all {
		if s.GetKind() != v1alpha1.KindChangeWindow {
			continue
		}
		w := changewindow.Parse(new(decode[v1alpha1.ChangeWindow](s)))
		if w.Invalid != nil {
			at := path{"spec", w.Invalid.Field}
			// The schema check may have said it already.
			if !slices.ContainsFunc(*s.findings, func(f Finding) bool { return f.Object == s.GetKind()+" "+s.GetName() && f.Field == at.String() }) {
				s.report(Error, at, "%v", w.Invalid.Cause)
			}
			continue
		}
		if active, until := w.At(now); !active && until.IsZero() && w.Spec.Action == v1alpha1.WindowAllow {
			s.report(Warning, path{"spec", "until"}, "has passed, and the window still holds its releases outside their other allow windows; remove it")
		}
		if len(configs) > 0 && !slices.ContainsFunc(configs, func(ssc subject) bool { return w.Selects(ssc) }) {
			s.report(Warning, path{"spec", "selector"}, "selects none of the service configs in these files; correct it, unless the cluster has others")
		}
	}
}

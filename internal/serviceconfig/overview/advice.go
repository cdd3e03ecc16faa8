package overview

import (
	"cmp"
	"regexp"
	"strings"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const (
	adviceStalled = "This should pass within seconds. If it does not, run: wheelhouse doctor"
	adviceCorrect = "Correct what the message names. It is retried within a minute, or now with: wheelhouse reconcile {name}"
	adviceRepo    = "Check the address and the login of the repository: kubectl describe shturvalrepoconfig {repo}"
	adviceHook    = "Wait. A hook may be running: kubectl -n {namespace} get jobs,pods"
)

var adviceByReason = map[string]string{
	api.ReasonProgressing:               adviceStalled,
	api.ReasonWaitingInstallDependency:  adviceStalled,
	api.ReasonInstalling:                adviceHook,
	api.ReasonUpgrading:                 adviceHook,
	api.ReasonRuntimeRepositoryNotReady: adviceRepo,
	api.ReasonRepositoryNotUpdated:      adviceRepo,
	api.ReasonAbsent:                    "To run it, set the mode to auto in {name} and in its patches.",
	api.ReasonErrorServiceNotHealthy:    "A rollout may still be under way. See: kubectl -n {namespace} get pods,events",
	api.ReasonReleasePending:            "Wait for the other operation to end, or to be recovered. See: helm -n {namespace} history {release}",
	api.ReasonReleaseRollback:           "Change the version or the values of {name}; the same input is not tried again.",
	api.ReasonWaitingSelfUpdate:         "Wait for the self-update and its cool-down. See: wheelhouse status " + api.SelfName,
	api.ReasonWaitingApproval:           "Read the plan, and approve it: wheelhouse approve {name}",
	api.ReasonServiceIsCritical:         "Set spec.iscritical of {name} to false, if the release is really to go.",
	api.ReasonSelfUninstallRefused:      "Set the mode to auto in {name} and in its patches. To remove wheelhouse, delete {name} and run: helm -n {namespace} uninstall {release}",
	api.ReasonServiceUninstalling:       "Wait, or look at the finalizers of what is left: wheelhouse status {name}",
	api.ReasonFieldContested:            "Stop the other writer, or add the field to spec.driftIgnore of {name}.",
}

var (
	stuckPod = regexp.MustCompile(`(?:(\S+)/\S+ .*)?Pod (\S+) (cannot pull|cannot start|is unschedulable|is in a crash loop)`)

	adviceByTrouble = map[string]string{
		"cannot pull":        "Correct the image's name or tag in the values of {name}, or give it a pull secret. See: kubectl -n {namespace} describe pod {pod}",
		"cannot start":       "Supply what the container lacks. See: kubectl -n {namespace} describe pod {pod}",
		"is unschedulable":   "Lower the requests or loosen the placement in the values of {name}, or add a node. See: kubectl -n {namespace} describe pod {pod}",
		"is in a crash loop": "Read its last words: kubectl -n {namespace} logs --previous --all-containers {pod}",
	}
)

// advise says what to do about a reason, and about a Pod if the message names one that is stuck.
func advise(ssc *api.ShturvalServiceConfig, reason, message string) string {
	advice, namespace, pod := cmp.Or(adviceByReason[reason], adviceCorrect), ssc.Spec.Namespace, ""
	if m := stuckPod.FindStringSubmatch(message); m != nil {
		advice, namespace, pod = adviceByTrouble[m[3]], cmp.Or(m[1], namespace), m[2]
	}
	return strings.NewReplacer("{name}", ssc.Name, "{release}", cmp.Or(ssc.Spec.ReleaseName, ssc.Name),
		"{repo}", ssc.Spec.RepoName, "{namespace}", namespace, "{pod}", pod).Replace(advice)
}

package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	admission "k8s.io/api/admissionregistration/v1"
	authorization "k8s.io/api/authorization/v1"
	discovery "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func (e *exam) webhooks(ctx context.Context) error {
	var mutating admission.MutatingWebhookConfigurationList
	var validating admission.ValidatingWebhookConfigurationList
	for _, list := range []client.ObjectList{&mutating, &validating} {
		if err := e.kube.List(ctx, list, ofTheChart); err != nil {
			return err
		}
	}
	var hooks []admission.ValidatingWebhook
	for _, config := range mutating.Items {
		for _, hook := range config.Webhooks {
			hooks = append(hooks, admission.ValidatingWebhook{Name: hook.Name, ClientConfig: hook.ClientConfig})
		}
	}
	for _, config := range validating.Items {
		hooks = append(hooks, config.Webhooks...)
	}
	hooks = slices.DeleteFunc(hooks, func(h admission.ValidatingWebhook) bool {
		return h.ClientConfig.Service == nil || h.ClientConfig.Service.Namespace != e.namespace
	})
	if len(hooks) == 0 {
		e.find(Warning, "there are none, so a mistake shows in the status and not at kubectl apply; set services.admission.enabled")
	}
	for _, hook := range hooks {
		service := hook.ClientConfig.Service.Name
		var backends discovery.EndpointSliceList
		if err := e.kube.List(ctx, &backends, client.InNamespace(e.namespace), client.MatchingLabels{discovery.LabelServiceName: service}); err != nil {
			return err
		}
		answers := slices.ContainsFunc(backends.Items, func(s discovery.EndpointSlice) bool {
			return slices.ContainsFunc(s.Endpoints, func(e discovery.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
		})
		switch {
		case len(hook.ClientConfig.CABundle) == 0:
			e.find(Warning, "%s has no caBundle, so it is passed over; see the admission service's log, or cert-manager's", hook.Name)
		case !answers:
			e.find(Warning, "%s is passed over, since the Service %s has no ready Pod; see the admission service", hook.Name, service)
		default:
			e.find(OK, "%s has a CA and a ready Pod", hook.Name)
		}
	}
	return nil
}

// vitalRights are those without which a service does nothing, as "verb resource[/subresource]".
var vitalRights = map[string][]string{
	"watcher":       {"watch shturvalserviceconfigs", "watch shturvalservicepatches", "watch shturvalrepoconfigs", "watch secrets", "watch pods"},
	"patch-merger":  {"list shturvalservicepatches", "patch shturvalserviceconfigs/status", "patch shturvalservicepatches/status"},
	"health-prober": {"patch shturvalserviceconfigs/status", "list pods"},
	"helm-executor": {"* *"},
	"all":           {"* *"},
}

func (e *exam) rights(ctx context.Context) error {
	for _, w := range e.workloads {
		account := cmp.Or(w.pod.ServiceAccountName, "default")
		var lacking []string
		for _, right := range vitalRights[w.component] {
			var asked authorization.ResourceAttributes
			asked.Verb, asked.Resource, _ = strings.Cut(right, " ")
			asked.Resource, asked.Subresource, _ = strings.Cut(asked.Resource, "/")
			if strings.HasPrefix(asked.Resource, "shturval") {
				asked.Group = api.GroupVersion.Group
			} else if asked.Resource == "*" {
				asked.Group, right = "*", "do everything"
			}
			review := &authorization.SubjectAccessReview{Spec: authorization.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + e.namespace + ":" + account, ResourceAttributes: &asked,
				Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + e.namespace},
			}}
			if err := e.kube.Create(ctx, review); err != nil {
				return err
			}
			if !review.Status.Allowed {
				lacking = append(lacking, right)
			}
		}
		if lacking != nil {
			e.find(Failed, "%s may not %s; restore the ClusterRole and ClusterRoleBinding %s", w.component, strings.Join(lacking, ", "), account)
		} else if vitalRights[w.component] != nil {
			e.find(OK, "%s has the rights that it cannot do without", w.component)
		}
	}
	return nil
}

package answer

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	openvox "github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/present"
)

// ListModules reads each module by itself, so one that is refused leaves the others.
func (s *Server) ListModules(ctx context.Context, _ *webv1.ListModulesRequest) (*webv1.ListModulesResponse, error) {
	c, response := login.Of(ctx).Kube, &webv1.ListModulesResponse{}
	var reads sync.WaitGroup
	reads.Go(func() { response.Secrets, response.TicketKeys = generatedSecrets(ctx, c) })
	reads.Go(func() { response.Primaries = section(primaries(ctx, c)) })
	reads.Go(func() { response.Openvox = section(openVoxConfigs(ctx, c)) })
	reads.Go(func() { response.Connections = section(connections(ctx, c)) })
	reads.Wait()
	return response, nil
}

func section(items []*webv1.Item, err error) *webv1.Section {
	if err != nil {
		return &webv1.Section{Problem: present.Problem(err)}
	}
	return &webv1.Section{Items: items}
}

func generatedSecrets(ctx context.Context, c *kube.Client) (secrets, ticketKeys *webv1.Section) {
	var list corev1.SecretList
	err := c.List(ctx, &list, client.HasLabels{definition.LabelOwner})
	byItem := map[definition.Item][]*webv1.Item{}
	for i := range list.Items {
		secret := &list.Items[i]
		item := definition.OwnerOf(secret).Item
		byItem[item] = append(byItem[item], present.GeneratedSecret(secret, kube.Now()))
	}
	return section(byItem[secretdef.Item], err), section(byItem[stekdef.Item], err)
}

func listAny(ctx context.Context, c *kube.Client, kind schema.GroupVersionKind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	if err := c.List(ctx, &list, options...); !meta.IsNoMatchError(err) {
		return list.Items, client.IgnoreNotFound(err)
	}
	return nil, nil
}

func primaries(ctx context.Context, c *kube.Client) (items []*webv1.Item, _ error) {
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.MatchingLabels{primary.LabelPrimary: "true"}); err != nil {
		return nil, err
	}
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		workloads, err := listAny(ctx, c, schema.FromAPIVersionAndKind("apps/v1", kind), client.MatchingLabels{primary.LabelWorkload: "true"})
		if err != nil {
			return nil, err
		}
		for i := range workloads {
			items = append(items, present.Primary(&workloads[i], pods.Items))
		}
	}
	return items, nil
}

func openVoxConfigs(ctx context.Context, c *kube.Client) (items []*webv1.Item, _ error) {
	configs, err := listAny(ctx, c, openvox.GroupVersion.WithKind(openvox.KindConfig))
	for _, obj := range configs {
		var config openvox.Config
		delete(obj.Object, "spec") // the CRD may be another operator's, with other types in it
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &config); err != nil {
			return nil, err
		}
		items = append(items, present.OpenVoxConfig(&config))
	}
	return items, err
}

func connections(ctx context.Context, c *kube.Client) (items []*webv1.Item, _ error) {
	instances, err := overview.Instances(ctx, c, "")
	for _, i := range instances {
		items = append(items, present.Instance(i))
	}
	return items, err
}

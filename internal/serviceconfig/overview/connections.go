package overview

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Instance is an OKDP instance, as its descriptor has it.
type Instance struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Service   string   `json:"service"`
	Version   string   `json:"version"`
	URL       string   `json:"url,omitempty"`
	Provides  []Output `json:"provides"`
	// Problem says why Provides is not known.
	Problem string `json:"problem,omitempty"`
}

// Output is a connection that an instance provides. Its credentials stay in their Secret.
type Output struct {
	Name      string                       `json:"name"`
	Contract  string                       `json:"contract"`
	Values    map[string]any               `json:"values,omitempty"`
	SecretRef *corev1.LocalObjectReference `json:"secretRef,omitempty"`
}

// Instances reads the OKDP descriptors of a namespace, or of all.
func Instances(ctx context.Context, c *kube.Client, namespace string) ([]Instance, error) {
	const label = "okdp.io/instance"
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{label}); err != nil {
		return nil, fmt.Errorf("list the OKDP descriptors: %w", err)
	}
	instances := []Instance{}
	for _, d := range list.Items {
		if d.Name != d.Labels[label]+"-okdp" {
			continue
		}
		i := Instance{Namespace: d.Namespace, Name: d.Labels[label], Service: d.Data["service"], Version: d.Data["version"], URL: d.Data["url"], Provides: []Output{}}
		if yaml.Unmarshal([]byte(d.Data["outputs.yaml"]), &i.Provides) != nil {
			i.Provides, i.Problem = []Output{}, fmt.Sprintf("outputs.yaml of ConfigMap %s is not a list of outputs; upgrade its release", d.Name)
		}
		instances = append(instances, i)
	}
	return instances, nil
}

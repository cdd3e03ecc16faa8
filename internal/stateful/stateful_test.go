package stateful

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

func TestWhichResourcesAskForStorage(t *testing.T) {
	for spec, want := range map[string]bool{
		`{instances: 3, storage: {size: 1Gi}}`:                    true,
		`{volume: {size: 5Gi}}`:                                   true,
		`{nodeSets: [{volumeClaimTemplates: [{}]}]}`:              true,
		`{kafka: {storage: {type: persistent-claim}}}`:            true,
		`{kafka: {storage: {type: ephemeral}}}`:                   false,
		`{storage: {emptyDir: {}}}`:                               false,
		`{persistence: {enabled: false, storageClass: standard}}`: false,
		`{endpoints: [{port: web}], volume: {name: config}}`:      false,
	} {
		parsed, err := values.FromYAML([]byte(spec))
		if got := namesStorage(parsed); err != nil || got != want {
			t.Errorf("%s: got %t, %v", spec, got, err)
		}
	}
}

package v1alpha1

// PuppetSpec holds the settings of puppet.conf.
type PuppetSpec struct {
	// EnvironmentTimeout is how long environments stay cached: "unlimited", or
	// a number with an optional unit s, m, h, d or y.
	EnvironmentTimeout string `json:"environmentTimeout,omitempty"`
	// EnvironmentPath is the directory of environments.
	// +kubebuilder:default="/etc/puppetlabs/code/environments"
	EnvironmentPath *string `json:"environmentPath,omitempty"`
	// HieraConfig is the global Hiera file.
	// +kubebuilder:default="$confdir/hiera.yaml"
	HieraConfig *string `json:"hieraConfig,omitempty"`
	// Storeconfigs stores catalogs and facts in storeBackend.
	// +kubebuilder:default=true
	Storeconfigs *bool `json:"storeconfigs,omitempty"`
	// StoreBackend is the terminus that storeconfigs uses.
	// +kubebuilder:default=puppetdb
	StoreBackend *string `json:"storeBackend,omitempty"`
	// Reports is a comma-separated list of report processors.
	// +kubebuilder:default=puppetdb
	Reports *string `json:"reports,omitempty"`
	// ExtraConfig adds settings, or replaces generated ones.
	// +optional
	ExtraConfig PuppetExtraConfig `json:"extraConfig,omitzero"`
	// AutosignCommand is the absolute path, with no arguments, of a program
	// that decides on certificate requests. SigningPolicies are then ignored.
	// +kubebuilder:validation:Pattern=`^(/\S*)?$`
	AutosignCommand string `json:"autosignCommand,omitempty"`
	// ExternalNodesCommand is the absolute path of a program that classifies
	// nodes. The NodeClassifier is then ignored.
	// +kubebuilder:validation:Pattern=`^(/|$)`
	ExternalNodesCommand string `json:"externalNodesCommand,omitempty"`
}

// PuppetExtraConfig holds further settings by section of puppet.conf.
type PuppetExtraConfig struct {
	// Main goes into [main].
	Main map[string]string `json:"main,omitempty"`
	// Server goes into [server], which outranks [main] on a server.
	Server map[string]string `json:"server,omitempty"`
	// Agent goes into [agent].
	Agent map[string]string `json:"agent,omitempty"`
}

// PuppetDBSpec locates an OpenVox DB that no Database object describes.
type PuppetDBSpec struct {
	// ServerURLs are https addresses with no path, tried in order.
	ServerURLs []string `json:"serverUrls,omitempty"`
}

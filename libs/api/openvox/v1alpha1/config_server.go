package v1alpha1

// PuppetServerSpec holds the settings of the server process.
type PuppetServerSpec struct {
	// MaxRequestsPerInstance recycles a JRuby after so many requests; 0 is never.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	MaxRequestsPerInstance int32 `json:"maxRequestsPerInstance,omitempty"`
	// BorrowTimeout is how many milliseconds a request waits for a JRuby; 0
	// means the default.
	// +kubebuilder:default=1200000
	// +kubebuilder:validation:Minimum=0
	BorrowTimeout int32 `json:"borrowTimeout,omitempty"`
	// CompileMode is JRuby's compile mode.
	// +kubebuilder:default="off"
	// +kubebuilder:validation:Enum=jit;"off"
	CompileMode *string `json:"compileMode,omitempty"`
	// ClientAuth says whether the TLS handshake asks for a client certificate.
	// +kubebuilder:default=want
	// +kubebuilder:validation:Enum=want;need;none
	ClientAuth *string `json:"clientAuth,omitempty"`
	// HTTPClient tunes the server's outgoing connections.
	// +optional
	HTTPClient HTTPClientSpec `json:"httpClient,omitzero"`
	// AuthorizationRules join the built-in rules of auth.conf.
	AuthorizationRules []AuthorizationRule `json:"authorizationRules,omitempty"`
}

// HTTPClientSpec holds the timeouts of outgoing connections.
type HTTPClientSpec struct {
	// ConnectTimeoutMs limits connecting, in milliseconds.
	// +kubebuilder:validation:Minimum=0
	ConnectTimeoutMs *int32 `json:"connectTimeoutMs,omitempty"`
	// IdleTimeoutMs limits silence on a connection, in milliseconds.
	// +kubebuilder:validation:Minimum=0
	IdleTimeoutMs *int32 `json:"idleTimeoutMs,omitempty"`
}

// AuthorizationRule is one rule of auth.conf. The server orders rules by
// sortOrder, then by name, and the first that matches a request decides.
type AuthorizationRule struct {
	// Name must differ from every other rule's, the built-in ones included.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// MatchRequest selects the requests that this rule decides.
	MatchRequest AuthorizationMatchRequest `json:"matchRequest"`
	// Allow admits clients: *, a certname, *.domain, a $1 form or /regex/.
	Allow string `json:"allow,omitempty"`
	// AllowUnauthenticated admits everyone. It excludes allow and deny.
	// +kubebuilder:default=false
	AllowUnauthenticated bool `json:"allowUnauthenticated,omitempty"`
	// Deny refuses clients, in the forms of allow. It beats allow.
	Deny string `json:"deny,omitempty"`
	// SortOrder is from 1 to 999, and 0 means 500. The built-in rules are at 500.
	// +kubebuilder:default=500
	SortOrder int32 `json:"sortOrder,omitempty"`
}

// AuthorizationMatchRequest selects requests by path and method.
type AuthorizationMatchRequest struct {
	// Path is a prefix, or an unanchored Java regular expression.
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
	// Type says which of the two path is.
	// +kubebuilder:default=path
	// +kubebuilder:validation:Enum=path;regex
	Type *string `json:"type,omitempty"`
	// Method lists get, post, put, delete or head, in any case. None means all.
	Method []string `json:"method,omitempty"`
}

// LoggingSpec holds the server's log levels.
type LoggingSpec struct {
	// Level is that of the root logger.
	// +kubebuilder:default=INFO
	// +kubebuilder:validation:Enum=TRACE;DEBUG;INFO;WARN;ERROR
	Level *string `json:"level,omitempty"`
	// Loggers maps a logger's name to its own level.
	Loggers map[string]string `json:"loggers,omitempty"`
}

// MetricsSpec says where the server reports its metrics.
type MetricsSpec struct {
	// Enabled must be true for either reporter to run.
	// +kubebuilder:default=false
	Enabled bool `json:"enabled,omitempty"`
	// JMX exposes metrics as MBeans.
	// +optional
	JMX JMXSpec `json:"jmx,omitzero"`
	// Graphite pushes metrics to a Graphite server.
	// +optional
	Graphite GraphiteSpec `json:"graphite,omitzero"`
}

// JMXSpec is the JMX reporter.
type JMXSpec struct {
	// Enabled turns the reporter on.
	// +kubebuilder:default=false
	Enabled bool `json:"enabled,omitempty"`
}

// GraphiteSpec is the Graphite reporter.
type GraphiteSpec struct {
	// Enabled turns the reporter on.
	// +kubebuilder:default=false
	Enabled bool `json:"enabled,omitempty"`
	// Host is required when the reporter is on.
	Host string `json:"host,omitempty"`
	// Port is Graphite's plaintext port.
	// +kubebuilder:default=2003
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty"`
	// UpdateIntervalSeconds is the time between two reports.
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=1
	UpdateIntervalSeconds *int32 `json:"updateIntervalSeconds,omitempty"`
}

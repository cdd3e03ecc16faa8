package host

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Settings are the flags of `wheelhouse serve`. Every service accepts them all.
type Settings struct {
	Kubeconfig         string
	Namespace          string
	NATSURL            string
	NATSLogin          bus.Login
	ClusterID          string
	AckWait            time.Duration
	Concurrency        int
	LogLevel           string
	HealthProbeAddress string
	PprofAddress       string

	RepoConfig         string
	RepoCache          string
	HelmVersion        int32
	HelmTimeout        time.Duration
	RenderTimeout      time.Duration
	RenderMemory       resource.QuantityValue
	DataLoss           string
	TakeOverQuiet      time.Duration
	MaxHistory         int
	PendingTimeout     time.Duration
	SelfUpdateCooldown time.Duration

	CloudControl CloudControl

	LeaderElect    bool
	EnableHTTP2    bool
	GRPCAddress    string
	MetricsAddress string
	MetricsSecure  bool
	MetricsCert    CertFiles
	WebhookCert    CertFiles
}

// CertFiles says where a server's certificate is.
type CertFiles struct {
	Dir, Cert, Key string

	server string
}

// Bind declares the flags.
func (s *Settings) Bind(f *pflag.FlagSet) {
	f.StringVar(&s.Kubeconfig, "kubeconfig", "", "the cluster to serve (default: $KUBECONFIG, ~/.kube/config, or the Pod's service account)")
	f.StringVar(&s.Namespace, "namespace", "shturval-services-system", "wheelhouse's own namespace")
	f.StringVar(&s.NATSURL, "nats-url", "", "the NATS servers, separated by commas; when empty, \"all\" embeds one")
	f.StringVar(&s.NATSLogin.Credentials, "nats-creds", "", "a NATS credentials file")
	f.StringVar(&s.NATSLogin.CA, "nats-ca", "", "the file of the authority that signed the NATS servers' certificate")
	f.StringVar(&s.NATSLogin.Cert, "nats-cert", "", "the file of a client certificate for NATS")
	f.StringVar(&s.NATSLogin.Key, "nats-key", "", "the file of that certificate's key")
	f.StringVar(&s.ClusterID, "cluster-id", "", "what tells this cluster from others on the same NATS account; the same in every process (default: the UID of the namespace kube-system)")
	f.DurationVar(&s.AckWait, "ack-wait", 30*time.Second, "how long a silent worker keeps an event, and twice as long as it keeps a lock; the same in every process")
	f.IntVar(&s.Concurrency, "concurrency", 5, "workers per queue")
	f.StringVar(&s.LogLevel, "log-level", "info", "debug, info, warn or error")
	f.StringVar(&s.HealthProbeAddress, "health-probe-bind-address", ":8081", "where /healthz and /readyz listen; 0 is off")
	f.StringVar(&s.PprofAddress, "pprof-bind-address", "0", "where /debug/pprof/ listens, with no login, so keep it on loopback; 0 is off")

	f.StringVar(&s.RepoConfig, "repo-config", "/helm", "the folder of repositories.yaml; if the default cannot be written, wheelhouse in the user's cache folder")
	f.StringVar(&s.RepoCache, "repo-cache", "/helm", "the folder for downloaded charts, with the same default")
	f.Int32Var(&s.HelmVersion, "helm-version", int32(api.Helm3), "the Helm that renders a new release, where its service config does not say: 3 or 4")
	f.DurationVar(&s.HelmTimeout, "helm-timeout", 5*time.Minute, "how long a hook may run, where a service config sets no timeout")
	f.DurationVar(&s.RenderTimeout, "render-timeout", 30*time.Second, "how long a chart may take to render; a service config's shorter timeout wins")
	s.RenderMemory.Quantity = resource.MustParse("512Mi")
	f.Var(&s.RenderMemory, "render-memory", "how much memory a chart may take to render; all renders together take up to 512Mi more")
	f.StringVar(&s.DataLoss, "data-loss", string(api.DataLossAsk), "whether a change that destroys data waits for approval, where a service config does not say: ask or allow")
	f.DurationVar(&s.TakeOverQuiet, "take-over-quiet", 3*time.Second, "how long no service config or patch must have been written before a release that was just found is changed")
	f.IntVar(&s.MaxHistory, "max-history", 2, "Helm revisions kept per release; 0 keeps all")
	f.DurationVar(&s.PendingTimeout, "pending-timeout", 5*time.Minute, "how long after its last heartbeat a pending release is recovered")
	f.DurationVar(&s.SelfUpdateCooldown, "self-update-cooldown", time.Minute, "how long no other release is written after shturval-services was")

	s.CloudControl.bind(f)

	f.BoolVar(&s.LeaderElect, "leader-elect", false, "run one replica of each service at a time")
	f.BoolVar(&s.EnableHTTP2, "enable-http2", false, "allow HTTP/2 on the metrics and webhook servers")
	f.StringVar(&s.GRPCAddress, "grpc-bind-address", "0", "where the gRPC API listens; 0 is off")
	f.StringVar(&s.MetricsAddress, "metrics-bind-address", "0", "where /metrics listens; 0 is off")
	f.BoolVar(&s.MetricsSecure, "metrics-secure", true, "serve metrics over HTTPS, to authorized callers only")
	s.MetricsCert.bind(f, "metrics")
	s.WebhookCert.bind(f, "webhook")
}

func (c *CertFiles) bind(f *pflag.FlagSet, server string) {
	c.server = server
	f.StringVar(&c.Dir, server+"-cert-path", "", "the folder of the "+server+" server's certificate")
	f.StringVar(&c.Cert, server+"-cert-name", "tls.crt", "the "+server+" certificate's file name")
	f.StringVar(&c.Key, server+"-cert-key", "tls.key", "the "+server+" key's file name")
}

// check refuses settings that cannot work, and returns the log level.
func (s *Settings) check() (level slog.Level, err error) {
	if level.UnmarshalText([]byte(s.LogLevel)) != nil {
		return level, fmt.Errorf("--log-level is %q; use debug, info, warn or error", s.LogLevel)
	}
	for _, rule := range []struct {
		holds bool
		text  string
	}{
		{s.Concurrency >= 1, "--concurrency must be 1 or more"},
		{(s.NATSLogin.Cert == "") == (s.NATSLogin.Key == ""), "--nats-cert and --nats-key go together; pass both, or neither"},
		{s.NATSURL != "" || s.NATSLogin == bus.Login{}, "--nats-creds, --nats-ca and --nats-cert are for an outside NATS; pass --nats-url too"},
		{s.ClusterID == "" || validation.IsDNS1123Label(s.ClusterID) == nil, "--cluster-id must be up to 63 lower-case letters, digits and inner hyphens"},
		{s.MaxHistory >= 0, "--max-history must be 0 or more"},
		{s.DataLoss == string(api.DataLossAsk) || s.DataLoss == string(api.DataLossAllow), "--data-loss must be ask or allow"},
		{s.TakeOverQuiet >= 0, "--take-over-quiet must be 0 or more"},
		{s.AckWait >= time.Second, "--ack-wait must be 1s or more"},
		{s.HelmVersion == int32(api.Helm3) || s.HelmVersion == int32(api.Helm4), "--helm-version must be 3 or 4"},
		{s.HelmTimeout > 0, "--helm-timeout must be more than 0"},
		{s.RenderTimeout > 0, "--render-timeout must be more than 0"},
		{s.RenderMemory.CmpInt64(128<<20) >= 0 && s.RenderMemory.CmpInt64(1<<40) <= 0, "--render-memory must be between 128Mi and 1Ti"},
		{s.PendingTimeout >= time.Second, "--pending-timeout must be 1s or more"},
		{s.SelfUpdateCooldown >= 0, "--self-update-cooldown must be 0 or more"},
	} {
		if !rule.holds {
			return level, fmt.Errorf("%s", rule.text)
		}
	}
	return level, nil
}

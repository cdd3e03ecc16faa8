package importer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const argoSecretType = "argocd.argoproj.io/secret-type"

// argoLogins is what one Argo CD knows of its repositories.
type argoLogins struct {
	secrets    []corev1.Secret
	knownHosts string
	// authorities holds CAs by host name.
	authorities map[string]string
}

func readArgoLogins(ctx context.Context, c *kube.Client, namespace string) (*argoLogins, error) {
	var secrets corev1.SecretList
	if err := c.List(ctx, &secrets, client.InNamespace(namespace), client.HasLabels{argoSecretType}); err != nil {
		return nil, fmt.Errorf("list Argo CD's logins in %s: %w", namespace, err)
	}
	var hosts, authorities corev1.ConfigMap
	for name, into := range map[string]*corev1.ConfigMap{"argocd-ssh-known-hosts-cm": &hosts, "argocd-tls-certs-cm": &authorities} {
		if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read %s/%s: %w", namespace, name, err)
		}
	}
	return &argoLogins{secrets.Items, hosts.Data["ssh_known_hosts"], authorities.Data}, nil
}

// comparableURL spells an address as Argo CD compares it. It writes that of a registry with or without oci://.
func comparableURL(address string) string {
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimRight(strings.ToLower(strings.TrimSpace(address)), "/"), ".git"), "oci://")
}

// settingsFor returns the data of the repository's own Secret, over that of the credentials with the longest prefix.
// A prefix ends at a separator, so that a login does not reach a host whose name only begins like its own.
func (l *argoLogins) settingsFor(address, project string) map[string]string {
	address = comparableURL(address)
	var own, shared map[string][]byte
	for _, secret := range l.secrets {
		known, scope := comparableURL(string(secret.Data["url"])), string(secret.Data["project"])
		switch kind := secret.Labels[argoSecretType]; {
		case kind == "repository" && known == address && (scope == project || scope == "" && own == nil):
			own = secret.Data
		case kind == "repo-creds" && len(known) > len(comparableURL(string(shared["url"]))) &&
			(strings.HasPrefix(address+"/", known+"/") || strings.HasPrefix(known, "git@") && strings.HasPrefix(address, strings.TrimSuffix(known, ":")+":")):
			shared = secret.Data
		}
	}
	if len(own["password"])+len(own["sshPrivateKey"])+len(own["bearerToken"])+len(own["tlsClientCertData"]) > 0 {
		shared = nil
	}
	settings := map[string]string{}
	for _, data := range []map[string][]byte{shared, own} {
		for key, value := range data {
			settings[key] = cmp.Or(string(value), settings[key])
		}
	}
	return settings
}

// hostOf also takes an address without a scheme, and Git's short form of one for SSH.
func hostOf(address string) string {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	address, _, _ = strings.Cut(address, "/")
	host, _, _ := strings.Cut(address[strings.LastIndex(address, "@")+1:], ":")
	return host
}

// describe gives a repository the login that Argo CD has for the address known.
func (r *argoRemotes) describe(ctx context.Context, app *application, known string, spec api.RepoConfigSpec) (_ *candidateRepo, err error) {
	logins := r.logins[app.home()]
	if logins == nil {
		if logins, err = readArgoLogins(ctx, r.importer.kube, app.home()); err != nil {
			return nil, err
		}
		r.logins[app.home()] = logins
	}
	from, host := logins.settingsFor(known, app.Spec.Project), hostOf(known)
	data := map[string]string{"username": from["username"], "password": from["password"], "tls.crt": from["tlsClientCertData"], "tls.key": from["tlsClientCertKey"], "ca.crt": logins.authorities[host]}
	repo := &candidateRepo{name: cmp.Or(from["name"], host), spec: spec, secret: map[string][]byte{}}
	switch {
	case spec.Git == nil:
		repo.spec.Insecure = from["insecure"] == "true"
		repo.spec.PlainHTTP = strings.HasPrefix(spec.URL, "oci://") && from["insecureOCIForceHttp"] == "true"
	case from["sshPrivateKey"] != "":
		data = map[string]string{"identity": from["sshPrivateKey"], "known_hosts": logins.knownHosts}
	default:
		data["bearerToken"] = from["bearerToken"]
	}
	if spec.Git != nil {
		repo.name = cmp.Or(from["name"], path.Base(comparableURL(known)))
	}
	for key, value := range data {
		if value != "" {
			repo.secret[key] = []byte(value)
		}
	}
	return repo, nil
}

// Package notifier tells receivers when releases and Sources change state.
//
// It forwards no events. Each look at a Notifier compares the cluster with that
// Notifier's ledger of what it has told, so a restart, a wiped bus and a restore
// lose no lasting failure and repeat none. A message is sent twice only if the
// process dies between the receiver's answer and the ledger's next write, or
// that answer is lost.
package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/notify"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const maxPageURL = 200

// options are the service's flags.
type options struct {
	cluster, pageURL string
	alertRefresh     time.Duration
}

// Service is the notifier.
func Service() host.Service {
	var o options
	return host.Service{
		Name: "notifier",
		Flags: func(f *pflag.FlagSet) {
			f.StringVar(&o.cluster, "cluster-name", "", "what notifications call this cluster (default: --cluster-id, or the start of the UID of the namespace kube-system)")
			f.StringVar(&o.pageURL, "page-url", "", "the address at which people reach the web page, for the links in notifications")
			f.DurationVar(&o.alertRefresh, "alert-refresh", time.Minute, "how often an Alertmanager is told again of the alerts that fire; one that is not refreshed ends after ten times that")
		},
		Run: func(ctx context.Context, env *host.Env) error {
			if err := o.check(); err != nil {
				return err
			}
			list := func(ctx context.Context) (*facts, error) { return readFacts(ctx, env.Kube) }
			s := &service{Env: env, options: o, reader: &reader{list: list}, ledgers: ledgers{env.Kube, env.Settings.Namespace}}
			env.Consume(ctx, bus.Worker{Queue: bus.QueueNotifiers, Handle: s.handle})
			return nil
		},
	}
}

func (o *options) check() error {
	o.pageURL = strings.TrimRight(o.pageURL, "/#")
	page, err := url.Parse(o.pageURL)
	switch {
	case o.pageURL != "" && (err != nil || page.Host == "" || page.Scheme != "https" && page.Scheme != "http" || page.User != nil ||
		strings.ContainsAny(o.pageURL, "?#|<> ") || len(o.pageURL) > maxPageURL):
		return fmt.Errorf("--page-url must be an address such as https://wheelhouse.example.com, with no login or query, of up to %d characters", maxPageURL)
	case len(validation.IsValidLabelValue(o.cluster)) > 0:
		return errors.New("--cluster-name must be up to 63 letters, digits and inner hyphens, dots or underscores")
	case o.alertRefresh < time.Second:
		return errors.New("--alert-refresh must be 1s or more")
	}
	return nil
}

type service struct {
	*host.Env
	options options
	reader  *reader
	ledgers ledgers
}

// notReady is a Notifier's failure, with its reason.
type notReady struct {
	reason string
	error
}

func (s *service) handle(ctx context.Context, key bus.Key) error {
	n := &v1alpha1.Notifier{}
	if err := s.Kube.Get(ctx, client.ObjectKey{Name: key.Name}, n); apierrors.IsNotFound(err) {
		return s.ledgers.retire(ctx, key.Name)
	} else if err != nil {
		return fmt.Errorf("read Notifier %s: %w", key.Name, err)
	}
	r := &round{service: s, notifier: n}
	result := r.run(ctx)
	failure, known := errors.AsType[notReady](result)
	if !known && bus.Failure(result) != nil {
		return result // the cluster could not be read, which says nothing about the Notifier
	}
	if err := s.report(ctx, n, r.ledger, failure); err != nil {
		return err
	}
	if failure.reason == v1alpha1.ReasonLedgerFailed || apierrors.IsForbidden(failure.error) {
		return result // no event says that a role has been mended
	}
	if known {
		return nil
	}
	return result
}

// openReceiver reads a Notifier's Secret. It also returns the Secret's version.
func (s *service) openReceiver(ctx context.Context, spec notify.Spec, ref api.SecretReference) (*notify.Receiver, string, error) {
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, s.Settings.Namespace), Name: ref.Name}
	invalid := func(err error) error { return notReady{v1alpha1.ReasonInvalidReceiver, err} }
	if len(validation.IsDNS1123Subdomain(key.Name))+len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		return nil, "", invalid(fmt.Errorf("no Secret can have the name %q; correct spec.secretRef", key))
	}
	var secret corev1.Secret
	switch err := s.Kube.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return nil, "", invalid(fmt.Errorf("the Secret %s does not exist; create it with the keys url and token, or correct spec.secretRef", key))
	case apierrors.IsForbidden(err):
		return nil, "", invalid(fmt.Errorf("the Secret %s cannot be read; move it to %s, or give the notifier a Role for it: %w", key, s.Settings.Namespace, err))
	case err != nil:
		return nil, "", fmt.Errorf("read Secret %s: %w", key, err)
	}
	receiver, err := notify.NewReceiver(spec, secret.Data)
	if err != nil {
		return nil, "", invalid(fmt.Errorf("the Secret %s: %w", key, err))
	}
	return receiver, secret.ResourceVersion, nil
}

// clusterName falls back on something that differs from cluster to cluster, so that their alerts and commit statuses stay apart.
func (s *service) clusterName(ctx context.Context) (string, error) {
	if name := cmp.Or(s.options.cluster, s.Settings.ClusterID); name != "" {
		return name, nil
	}
	var system corev1.Namespace
	if err := s.Kube.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("read the cluster's ID: %w", err)
	}
	start, _, _ := strings.Cut(string(system.UID), "-")
	return start, nil
}

// report writes the status. All of it follows from the ledger, which is nil if the look failed before it.
func (s *service) report(ctx context.Context, n *v1alpha1.Notifier, l *ledger, failure notReady) error {
	after := n.DeepCopy()
	ready, reason, message := false, failure.reason, ""
	switch {
	case failure.error != nil:
		message = failure.Error()
		if request := n.Annotations[v1alpha1.AnnotationSample]; request != "" {
			after.Status.Sample = &v1alpha1.NotifierSample{Request: request, Error: kube.Printable(message)}
		}
	case l.Failure != nil:
		reason, message = v1alpha1.ReasonDeliveryFailed, l.Failure.Message
	case l.LastSent == 0:
		ready, reason, message = true, api.ReasonReady, "Nothing has been sent yet. To try it, run: wheelhouse notify test "+n.Name
	default:
		ready, reason, message = true, api.ReasonReady, "The receiver has taken a message, and none is failing"
	}
	if failure.error == nil {
		if after.Status.Sample = l.Sample; l.LastSent != 0 {
			after.Status.LastSentTime = &metav1.Time{Time: l.LastSent.time()}
		}
	}
	after.Status.ObservedGeneration = n.Generation
	kube.SetCondition(&after.Status.Conditions, n.Generation, api.ConditionReady, kube.StatusOf(ready), reason, message)
	if err := s.Kube.WriteStatus(ctx, n, after); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !ready && notify.Failure(n) != notify.Failure(after) {
		s.Events.Warning(ctx, after, reason, message)
	}
	return nil
}

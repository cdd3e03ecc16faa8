// Package admission answers the webhooks for service configs and patches.
//
// It only tells a user sooner what the services find out anyway, and notes who
// made a write, so nothing depends on it: what it cannot check, it lets through.
// It refuses a fault only in the write that brings it.
package admission

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
)

const pathEnd = "-ops-shturval-tech-v1beta2-shturvalserviceconfig"

type settings struct {
	address, name string
	lifetime      time.Duration
}

// Service is the admission service.
func Service() host.Service {
	s := &settings{}
	return host.Service{Name: "admission", Standalone: true, Flags: s.bind, Run: s.run}
}

func (s *settings) bind(f *pflag.FlagSet) {
	f.StringVar(&s.address, "webhook-bind-address", ":9443", "where the webhooks listen, once they have a certificate; 0 is off")
	f.StringVar(&s.name, "webhook-name", "", "without --webhook-cert-path: make a certificate for the Service of this name, and keep it in the Secret and the webhook configurations of the same name")
	f.DurationVar(&s.lifetime, "webhook-cert-lifetime", 90*24*time.Hour, "how long a self-made certificate lasts; it is renewed after two thirds of that")
}

// whyOff is empty if the webhooks are to be served.
func (s *settings) whyOff(files host.CertFiles) string {
	switch {
	case strings.EqualFold(os.Getenv("ENABLE_WEBHOOKS"), "false"):
		return "ENABLE_WEBHOOKS is false"
	case s.address == "0" || s.address == "":
		return "--webhook-bind-address is 0"
	case files.Dir == "" && s.name == "":
		return "neither --webhook-cert-path nor --webhook-name is set"
	}
	return ""
}

func (s *settings) run(ctx context.Context, env *host.Env) (err error) {
	if why := s.whyOff(env.Settings.WebhookCert); why != "" {
		env.Log.Info("the webhooks are off, because " + why)
		env.ReadyWhen(func() error { return nil })
		<-ctx.Done()
		return nil
	}
	if s.lifetime < 3*time.Second {
		return errors.New("--webhook-cert-lifetime must be 3s or more")
	}
	var keeping sync.WaitGroup
	defer keeping.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var certificate certs.Source
	if files := env.Settings.WebhookCert; files.Dir == "" {
		k := &keeper{Env: env, name: s.name, lifetime: s.lifetime}
		certificate = k.certificate
		keeping.Go(func() { k.run(ctx) })
	} else if certificate, err = files.Source(); err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("POST /mutate"+pathEnd, webhook(mutate))
	mux.Handle("POST /note-author", reviewer(noteAuthor))
	mux.Handle("POST /validate"+pathEnd, webhook(validator{env}.validate))
	server, err := env.Settings.Listen(host.Listener{Flag: "webhook-bind-address", Address: s.address, Certificate: certificate, Handler: mux}, env.Log)
	if err != nil {
		return err
	}
	env.ReadyWhen(func() error {
		_, err := certificate()
		return err
	})
	<-ctx.Done()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = server.Shutdown(last) // a request that is cut off is let through
	return nil
}

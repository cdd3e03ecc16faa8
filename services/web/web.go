// Package web serves the web page: to a team as the service web, and to one person as `wheelhouse ui`.
//
// Every read and every action is allowed or refused by Kubernetes for the person who asks.
// It needs no other service, except the executor for plans and for the origins of values.
package web

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/answer"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/live"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
)

// readKeyEvery is how soon a new key ends all sessions.
const readKeyEvery = 30 * time.Second

// Service is the page for a team. It does nothing unless it is given an address.
func Service() host.Service {
	o := &options{}
	return host.Service{Name: "web", Standalone: true, Flags: o.bind, Run: o.run}
}

func (o *options) run(ctx context.Context, env *host.Env) error {
	if o.address == "0" || o.address == "" {
		env.ReadyWhen(func() error { return nil })
		<-ctx.Done()
		return nil
	}
	base, err := o.check()
	if err != nil {
		return err
	}
	cookies, mirror := &login.Cookies{Base: base}, live.NewMirror()
	sessions := login.NewSessions(env.Kube, cookies)
	sessions.Lifetime, sessions.Tokens = o.lifetime, o.tokens
	s := site{
		hosts: []string{base.Host}, identify: sessions.Identify, logins: sessions, tracer: env.Tracer,
		answers: &answer.Server{Mirror: mirror, Cluster: cmp.Or(o.title, base.Host), Namespace: env.Settings.Namespace, TraceURL: o.traceURL, Record: env.Events.Normal},
	}
	routes := s.routes()
	if o.oidc.Issuer != "" {
		if sessions.OIDC, err = o.provider(); err != nil {
			return err
		}
		routes.HandleFunc("GET /login/oidc", sessions.SendToProvider)
		routes.HandleFunc("GET "+login.CallbackPath, sessions.ReturnFromProvider)
	}
	below := http.NewServeMux()
	below.Handle(base.EscapedPath()+"/", http.StripPrefix(base.Path, routes))
	listener := host.Listener{Flag: "web-bind-address", Address: o.address, Handler: s.guard(below)}
	server, err := env.Settings.Listen(listener, env.Log)
	if err != nil {
		return err
	}
	defer server.Close()

	if o.keySecret == "" {
		cookies.UseRandomKey()
	} else {
		go keepKey(ctx, env, cookies, client.ObjectKey{Namespace: env.Settings.Namespace, Name: o.keySecret})
	}
	env.ReadyWhen(func() error { return cmp.Or(cookies.Ready(), mirror.Ready()) })
	mirror.Run(ctx, env.Kube)
	return nil
}

// keepKey goes on with the key that it has while the Secret cannot be read.
func keepKey(ctx context.Context, env *host.Env, cookies *login.Cookies, secret client.ObjectKey) {
	var read time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if cookies.Ready() == nil && time.Since(read) < readKeyEvery {
			return
		}
		read = time.Now()
		if err := cookies.UseKeyOf(ctx, env.Kube, secret); err != nil && ctx.Err() == nil {
			env.Log.Warn("cannot read the sessions' key", "error", err)
		}
	}, 2*time.Second)
}

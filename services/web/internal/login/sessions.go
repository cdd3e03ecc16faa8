package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"connectrpc.com/connect"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

const (
	sessionCookie = "wheelhouse-session"
	// clientsKept bounds the clients, each of which has learned where Kubernetes serves its kinds.
	clientsKept = 256
	// Anyone can have a token checked, and each check is a request to the API server.
	checksPerSecond, checksAtOnce = 10, 50
)

// Sessions are the logins of the service.
type Sessions struct {
	Cookies  *Cookies
	Lifetime time.Duration
	// Tokens allows a login with a Kubernetes token.
	Tokens bool
	// OIDC is nil if there is no provider.
	OIDC *OIDC

	service *kube.Client
	clients *lru.Cache
	checks  *rate.Limiter
}

// NewSessions takes the service's own client.
func NewSessions(service *kube.Client, cookies *Cookies) *Sessions {
	return &Sessions{Cookies: cookies, service: service, clients: lru.New(clientsKept), checks: rate.NewLimiter(checksPerSecond, checksAtOnce)}
}

// identity has a token, or else is impersonated.
type identity struct {
	User   string
	Groups []string `json:",omitempty"`
	Token  string   `json:",omitempty"`
}

// check refuses an identity with which a request would get other rights than a person's.
// Without a user, client-go would send no impersonation at all, and the service's own rights would count.
func (id identity) check() error {
	// A ServiceAccount's own token borrows nothing, and is what `kubectl create token` gives.
	if id.Token != "" && strings.HasPrefix(id.User, "system:serviceaccount:") {
		return nil
	}
	for _, name := range append([]string{id.User}, id.Groups...) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a login with an empty user or group is refused")
	case strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl):
		// A header loses its outer spaces, so it would name someone else.
		return fmt.Errorf("%q has a control character or an outer space, so it is refused", name)
	case strings.HasPrefix(name, "system:"):
		return fmt.Errorf("%q is one of Kubernetes' own identities, so it is refused", name)
	}
	return nil
}

func (s *Sessions) clientOf(id identity) (*kube.Client, error) {
	key := digest.Of(fmt.Sprintf("%q", id))
	if c, kept := s.clients.Get(key); kept {
		return c.(*kube.Client), nil
	}
	c, err := s.newClient(id)
	if err == nil {
		s.clients.Add(key, c)
	}
	return c, err
}

func (s *Sessions) newClient(id identity) (*kube.Client, error) {
	config := rest.AnonymousClientConfig(s.service.Config)
	if config.BearerToken = id.Token; id.Token == "" {
		config = rest.CopyConfig(s.service.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: id.User, Groups: id.Groups}
	}
	c, err := kube.NewClient(config, "web")
	if err == nil {
		c.APIs = s.service.APIs
	}
	return c, err
}

// Identify implements Identify.
func (s *Sessions) Identify(r *http.Request) (Person, error) {
	session, err := readCookie[identity](s.Cookies, r, sessionCookie)
	if err != nil {
		return Person{}, err
	}
	id := session.Value
	// The way in which the person came may have been switched off since.
	if id.check() != nil || id.Token != "" && !s.Tokens || id.Token == "" && s.OIDC == nil {
		return Person{}, ErrNone
	}
	c, err := s.clientOf(id)
	return Person{Name: id.User, Kube: c, Expires: session.Expires}, err
}

func (s *Sessions) begin(header http.Header, id identity) error {
	if err := id.check(); err != nil {
		return err
	}
	return setCookie(s.Cookies, header, sessionCookie, id, time.Now().Add(s.Lifetime))
}

// ListLogins says how a person can log in.
func (s *Sessions) ListLogins(context.Context, *webv1.ListLoginsRequest) (*webv1.ListLoginsResponse, error) {
	return &webv1.ListLoginsResponse{Oidc: s.OIDC != nil, Token: s.Tokens}, nil
}

// LogIn begins a session if Kubernetes accepts a token.
func (s *Sessions) LogIn(ctx context.Context, request *webv1.LogInRequest) (*webv1.LogInResponse, error) {
	refused := func(err error) error { return connect.NewError(connect.CodeUnauthenticated, err) }
	id := identity{Token: strings.TrimSpace(request.GetToken())}
	switch {
	case !s.Tokens:
		return nil, refused(errors.New("the login with a token is switched off"))
	case id.Token == "" || strings.ContainsFunc(id.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, refused(errors.New("this is not a token; paste the one line that `kubectl create token` prints"))
	case !s.checks.Allow():
		return nil, connect.NewError(connect.CodeResourceExhausted, fmt.Errorf("this server checks at most %d tokens a second; try again", checksPerSecond))
	}
	c, err := s.newClient(id)
	if err == nil {
		id.User, err = WhoIs(ctx, c)
	}
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return nil, refused(errors.New("this token is not one that the cluster accepts; it may have expired"))
	} else if err != nil {
		return nil, connect.NewError(connect.CodeUnavailable, fmt.Errorf("the token cannot be checked: %w", err))
	}
	if err := s.begin(responseHeader(ctx), id); err != nil {
		return nil, refused(err)
	}
	return &webv1.LogInResponse{}, nil
}

// LogOut has the browser forget its session.
func (s *Sessions) LogOut(ctx context.Context, _ *webv1.LogOutRequest) (*webv1.LogOutResponse, error) {
	s.Cookies.clear(responseHeader(ctx), sessionCookie)
	return &webv1.LogOutResponse{}, nil
}

func responseHeader(ctx context.Context) http.Header {
	call, _ := connect.CallInfoForHandlerContext(ctx) // every handler has it
	return call.ResponseHeader()
}

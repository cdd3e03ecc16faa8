package login

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
	"github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1/webv1connect"
)

// Link is the login of `wheelhouse ui`: whoever has its token acts with the kubeconfig.
//
// The token comes in a header, since a browser would send a cookie to every port of the host.
type Link struct {
	webv1connect.UnimplementedLoginServiceHandler
	Token string
	kube  *kube.Client
}

// NewLink makes a random token.
func NewLink(c *kube.Client) *Link { return &Link{Token: rand.Text(), kube: c} }

// Identify implements Identify.
func (l *Link) Identify(r *http.Request) (Person, error) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+l.Token)) != 1 {
		return Person{}, ErrNone
	}
	return Person{Kube: l.kube}, nil
}

// ListLogins lists none.
func (*Link) ListLogins(context.Context, *webv1.ListLoginsRequest) (*webv1.ListLoginsResponse, error) {
	return &webv1.ListLoginsResponse{}, nil
}

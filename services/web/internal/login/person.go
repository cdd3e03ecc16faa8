// Package login finds out who sends a request, and gives them a Kubernetes client with their own rights.
//
// wheelhouse keeps no users and no roles. A Kubernetes token is passed on as it is. A person who
// logged in with OIDC is impersonated, since the API server need not trust their provider.
package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// ErrNone means that a request has no login, or one that has expired.
var ErrNone = errors.New("you are not logged in, or your session has ended")

// Person is who sends a request.
type Person struct {
	// Name is empty under `wheelhouse ui`, where only Kubernetes knows it.
	Name string
	Kube *kube.Client
	// Expires is when the session ends. It is zero if it does not.
	Expires time.Time
}

// Identify returns the sender of a request, or ErrNone.
type Identify func(*http.Request) (Person, error)

type personKey struct{}

// With returns a context for Of.
func With(ctx context.Context, p Person) context.Context {
	return context.WithValue(ctx, personKey{}, p)
}

// Of returns the sender of a request that has passed the login.
func Of(ctx context.Context) Person { return ctx.Value(personKey{}).(Person) }

// Refusal says in words that the person lacks a right, or is "". An empty name stands for all objects.
func (p Person) Refusal(ctx context.Context, verb string, resource schema.GroupVersionResource, name string) (string, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource, Name: name},
	}}
	if err := p.Kube.Create(ctx, review); err != nil {
		return "", fmt.Errorf("your rights cannot be checked: %w", err)
	}
	if review.Status.Allowed {
		return "", nil
	}
	what := resource.GroupResource().String()
	if name != "" {
		what += "/" + name
	}
	return fmt.Sprintf("Kubernetes does not let you %s %s", verb, what), nil
}

// WhoIs asks Kubernetes for the name of a client's user.
func WhoIs(ctx context.Context, c *kube.Client) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	err := c.Create(ctx, review)
	return review.Status.UserInfo.Username, err
}

package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
)

// The two ways in which Authorize refuses a caller.
var (
	ErrUnauthenticated = errors.New("the token is missing or not valid")
	ErrForbidden       = errors.New("the caller lacks the right")
)

// Access is what a caller asks for. It has either a Resource or a URL.
type Access struct {
	// Audience is the one for which the token must have been issued. Empty means the API server's own.
	Audience string
	Resource *authorizationv1.ResourceAttributes
	URL      *authorizationv1.NonResourceAttributes
}

// Authorize asks Kubernetes whose bearer token this is, and whether that user has
// the access. It names the user also with ErrForbidden. Any error but that one
// and ErrUnauthenticated means that Kubernetes gave no answer.
func Authorize(ctx context.Context, c *Client, token string, access Access) (username string, err error) {
	user, err := authenticate(ctx, c, token, access.Audience)
	if err != nil {
		return "", err
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: access.Resource, NonResourceAttributes: access.URL,
	}}
	for key, value := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(value)
	}
	if err := c.Create(ctx, review); err != nil {
		return "", fmt.Errorf("the caller's rights cannot be checked: %w", err)
	}
	if !review.Status.Allowed {
		return user.Username, ErrForbidden
	}
	return user.Username, nil
}

func authenticate(ctx context.Context, c *Client, token, audience string) (*authenticationv1.UserInfo, error) {
	if token == "" {
		return nil, ErrUnauthenticated
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if audience != "" {
		review.Spec.Audiences = []string{audience}
	}
	if err := c.Create(ctx, review); err != nil {
		return nil, fmt.Errorf("the caller's token cannot be checked: %w", err)
	}
	// An authenticator that knows nothing of audiences accepts the token and lists none.
	if !review.Status.Authenticated || audience != "" && !slices.Contains(review.Status.Audiences, audience) {
		return nil, ErrUnauthenticated
	}
	return &review.Status.User, nil
}

package image

import (
	"context"
	"fmt"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// Push copies an archive's image to a registry, with the login that Docker's configuration has for it.
func Push(ctx context.Context, file, digest, to string, plainHTTP bool) error {
	source, err := oci.NewFromTar(ctx, file)
	if err != nil {
		return err
	}
	target, err := remote.NewRepository(to)
	if err != nil {
		return fmt.Errorf("%q is not like registry.example.com/team/wheelhouse:1.0.0: %w", to, err)
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return fmt.Errorf("read Docker's configuration: %w", err)
	}
	target.PlainHTTP = plainHTTP
	target.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	if _, err := oras.Copy(ctx, source, digest, target, target.Reference.Reference, oras.DefaultCopyOptions); err != nil {
		return fmt.Errorf("push %s: %w", to, err)
	}
	return nil
}

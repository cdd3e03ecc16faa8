package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// Login names the files that a connection needs. Each may be empty. They are
// read at every attempt to connect, so they may come late, and may be replaced.
type Login struct {
	// Credentials holds a NATS user's JWT and seed.
	Credentials string
	// CA verifies the server, in place of the system's authorities.
	CA string
	// Cert and Key are a client certificate.
	Cert, Key string
}

// options are the client's own options for these files, except that those fail
// at once on a file that is not there yet.
func (l Login) options(log *slog.Logger) nats.Option {
	var reported atomic.Value
	report := func(err error) error {
		if err != nil && reported.Swap(err.Error()) != err.Error() {
			log.Warn("cannot connect to the bus", "error", err)
		}
		return err
	}
	return func(o *nats.Options) error {
		o.ReconnectErrCB = func(_ *nats.Conn, err error) { _ = report(err) }
		if l.CA != "" || l.Cert != "" {
			o.Secure, o.TLSConfig = true, &tls.Config{MinVersion: tls.VersionTLS12}
		}
		if l.CA != "" {
			o.RootCAsCB = late("--nats-ca", nats.RootCAs(l.CA), func(o *nats.Options) nats.RootCAsHandler { return o.RootCAsCB })
		}
		if l.Cert != "" {
			o.TLSCertCB = late("--nats-cert", nats.ClientCert(l.Cert, l.Key), func(o *nats.Options) nats.TLSCertHandler { return o.TLSCertCB })
		}
		if l.Credentials != "" {
			user := nats.UserCredentials(l.Credentials)
			o.UserJWT = late("--nats-creds", user, func(o *nats.Options) nats.UserJWTHandler { return o.UserJWT })
			o.SignatureCB = func(nonce []byte) ([]byte, error) {
				var now nats.Options
				if user(&now) != nil {
					return nil, errors.New("--nats-creds cannot be read")
				}
				return now.SignatureCB(nonce)
			}
		}
		return nil
	}
}

// late puts an option off until the callback that it sets is called.
func late[T any, F ~func() (T, error)](flag string, option nats.Option, callback func(*nats.Options) F) F {
	return func() (none T, _ error) {
		var now nats.Options
		if err := option(&now); err != nil {
			return none, fmt.Errorf("%s: %w", flag, err)
		}
		return callback(&now)()
	}
}

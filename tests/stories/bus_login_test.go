package stories

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

func TestTheBundledBusAdmitsOnlyItsOwnClients(t *testing.T) {
	bus, err := plane.StartBundledBus(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bus.Kill)
	if err := plane.Mount(t.Context(), bus); err != nil {
		t.Fatal(err)
	}
	s := alone(t, bus.Clients(), app)
	s.running("@", "")

	connect := func(url string, options ...nats.Option) error {
		conn, err := nats.Connect(url, options...)
		if err == nil {
			conn.Close()
		}
		return err
	}
	trusting, stranger := nats.RootCAs(bus.File("ca.crt")), t.TempDir()
	writeCertificate(t, stranger)
	s.must(connect(bus.URL, trusting, nats.ClientCert(bus.File("client.crt"), bus.File("client.key"))))
	for who, err := range map[string]error{
		"without credentials":      connect(bus.URL, trusting),
		"with another certificate": connect(bus.URL, trusting, nats.ClientCert(filepath.Join(stranger, "own.crt"), filepath.Join(stranger, "own.key"))),
		"that asks for no TLS":     connect(strings.Replace(bus.URL, "tls:", "nats:", 1)),
	} {
		if err == nil {
			t.Errorf("a client %s was let in", who)
		}
	}

	// The credentials outlive the bus.
	s.must(bus.Stop())
	bus.Replicas[0].Args = append(bus.Replicas[0].Args, "--ack-wait=1s")
	s.must(bus.Start(t.Context()))
	s.running("@", "customvalues: {greeting: again}")

	// A service that starts before its credentials waits for them, unready.
	merger := s.wheelhouse.Serving("patch-merger")[0]
	s.must(errors.Join(merger.Stop(), os.Remove(bus.File("client.key")), merger.Start()))
	s.eventually(func() error { return s.holds(merger.Output(), "cannot connect to the bus", "--nats-cert") })
	s.eventually(func() error { return s.holds(fmt.Sprint(merger.Probe("/readyz")), "503") })
	s.must(plane.Mount(t.Context(), bus))
	s.running("@", "customvalues: {greeting: late}")

	// Deleting the Secret replaces them, and nothing needs a restart.
	s.returns("Secret " + cluster.Namespace + "/shturval-services-bus")
	s.eventually(func() error {
		return s.holds(fmt.Sprint(connect(bus.URL, trusting, nats.ClientCert(bus.File("client.crt"), bus.File("client.key")))), "unknown authority")
	})
	s.must(plane.Mount(t.Context(), bus))
	s.running("@", "customvalues: {greeting: anew}")
}

func TestAnOutsideNATSWithACredentialsFileAndACA(t *testing.T) {
	must := func(text string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	// Making a key fails only without a source of randomness.
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	account, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	seed, _ := user.Seed()
	rights := jwt.NewAccountClaims(must(account.PublicKey()))
	rights.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, Streams: -1, Consumer: -1}
	credentials, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), seed)

	dir, address := t.TempDir(), cluster.FreeAddress()
	writeCertificate(t, dir)
	config := fmt.Sprintf(`
listen: %[1]q
jetstream {store_dir: "%[2]s"}
tls {cert_file: "%[2]s/own.crt", key_file: "%[2]s/own.key"}
operator: %[3]q
system_account: %[4]q
resolver: MEMORY
resolver_preload {%[4]s: %[5]q, %[6]s: %[7]q}
`, address, dir, must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)), rights.Subject, must(rights.Encode(operator)))
	server := plane.NewProcess("outside-nats", must(parts.NATS(t.Context())), "--config", dir+"/nats.conf")
	must("", errors.Join(err, os.WriteFile(dir+"/nats.conf", []byte(config), 0o600), os.WriteFile(dir+"/user.creds", credentials, 0o600), server.Start()))
	t.Cleanup(server.Kill)

	s := alone(t, cluster.Layout{NATSURL: "tls://" + address, Flags: []string{"--nats-creds", dir + "/user.creds", "--nats-ca", dir + "/own.crt"}}, app)
	s.running("@", "")
	if conn, err := nats.Connect("tls://"+address, nats.RootCAs(dir+"/own.crt")); err == nil {
		conn.Close()
		t.Error("the server asks for no credentials, so the story shows nothing")
	}
}

package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// sshServer is git-upload-pack at the other end of an SSH session.
type sshServer struct {
	client         *ssh.Client
	stdin          io.Writer
	stdout, stderr io.Reader
	asked          bool
}

func (c *call) connectSSH() (uploadPack, error) {
	host := net.JoinHostPort(c.address.Hostname(), cmp.Or(c.address.Port(), "22"))
	config, err := c.sshConfig(host)
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(c.ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.ctx, func() { _ = socket.Close() })
	conn, channels, requests, err := ssh.NewClientConn(socket, host, config)
	var mismatch *ssh.AlgorithmNegotiationError
	switch {
	case errors.As(err, &mismatch) && mismatch.What == "host key":
		return nil, wrongHostKey(host, "none of the listed types")
	case err != nil && strings.Contains(err.Error(), "unable to authenticate"):
		return nil, failure(AuthenticationFailed, "%s refuses the identity of spec.secretRef for the user %q; add its public key there as a deploy key", c.address, config.User)
	case err != nil:
		return nil, err
	}
	s := &sshServer{client: ssh.NewClient(conn, channels, requests)}
	session, err := s.client.NewSession()
	if err != nil {
		return nil, err
	}
	// These fail only on a session that has started.
	s.stdin, _ = session.StdinPipe()
	s.stdout, _ = session.StdoutPipe()
	s.stderr, _ = session.StderrPipe()
	path := c.address.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return s, session.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}

func (s *sshServer) listing() (io.Reader, error) { return s.stdout, nil }

func (s *sshServer) send(request []byte) (io.Reader, error) {
	s.asked = true
	_, err := s.stdin.Write(request)
	return s.stdout, err
}

func (s *sshServer) complaint() string {
	text, _ := io.ReadAll(io.LimitReader(s.stderr, 1024)) // what has arrived will do
	return strings.Join(strings.Fields(string(text)), " ")
}

func (s *sshServer) close() {
	if !s.asked {
		_, _ = s.stdin.Write(pktline.FlushPkt) // or the server logs a broken connection
	}
	_ = s.client.Close()
}

func (c *call) sshConfig(host string) (*ssh.ClientConfig, error) {
	identity := withoutBOM(c.Login["identity"])
	if len(identity) == 0 {
		return nil, failure(AuthenticationFailed, "%s needs spec.secretRef with the keys identity, a private SSH key, and known_hosts", c.address)
	}
	key, err := ssh.ParsePrivateKey(identity)
	if locked := new(ssh.PassphraseMissingError); errors.As(err, &locked) {
		if key, err = ssh.ParsePrivateKeyWithPassphrase(identity, []byte(c.loginLine("password"))); err != nil {
			return nil, failure(AuthenticationFailed, "the identity of spec.secretRef is locked; give its passphrase as the key password")
		}
	}
	if err != nil {
		return nil, failure(AuthenticationFailed, "the identity of spec.secretRef is not a private SSH key; give the file that ssh-keygen wrote, not the one that ends in .pub")
	}
	known, err := readKnownHosts(withoutBOM(c.Login["known_hosts"]))
	if err != nil {
		return nil, err
	}
	// Left to choose, a server with several keys may show one that is not listed.
	algorithms := known.HostKeyAlgorithms(host)
	if len(algorithms) == 0 {
		return nil, failure(HostKeyUnknown, "known_hosts of spec.secretRef has no key for %s; check what `ssh-keyscan -p %s %s` prints, and add it", knownhosts.Normalize(host), cmp.Or(c.address.Port(), "22"), c.address.Hostname())
	}
	return &ssh.ClientConfig{
		User:              cmp.Or(c.address.User.Username(), c.loginLine("username"), "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(name string, peer net.Addr, shown ssh.PublicKey) error {
			if known.HostKeyCallback()(name, peer, shown) != nil {
				return wrongHostKey(host, ssh.FingerprintSHA256(shown))
			}
			return nil
		},
	}, nil
}

func wrongHostKey(host, shown string) error {
	return failure(HostKeyUnknown, "the host key of %s (%s) is not the one in known_hosts of spec.secretRef; if the server's owner has changed it, replace it there", host, shown)
}

// readKnownHosts goes through a file, since the library reads nothing else.
func readKnownHosts(text []byte) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "wheelhouse-known-hosts-")
	if err != nil {
		return nil, diskFailure(err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text)
	if err := cmp.Or(err, file.Close()); err != nil {
		return nil, diskFailure(err)
	}
	known, err := knownhosts.NewDB(file.Name())
	if err != nil {
		return nil, failure(HostKeyUnknown, "known_hosts of spec.secretRef has a line that is not a host and its key; fill it with what ssh-keyscan prints")
	}
	return known, nil
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

package gitserver

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// sshServer runs git upload-pack for the holder of one key.
type sshServer struct {
	*Server
	listener net.Listener
	config   *ssh.ServerConfig
	identity []byte
	hostKeys []ssh.PublicKey
	stop     context.CancelFunc
}

func startSSH(server *Server) (*sshServer, error) {
	public, private, userErr := ed25519.GenerateKey(nil)
	_, edKey, edErr := ed25519.GenerateKey(nil)
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 2048)
	if err := errors.Join(userErr, edErr, ecErr, rsaErr); err != nil {
		return nil, err
	}
	user, userErr := ssh.NewPublicKey(public)
	identity, err := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(userErr, err); err != nil {
		return nil, err
	}
	s := &sshServer{Server: server, identity: pem.EncodeToMemory(identity)}
	s.config = &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	for _, key := range []any{edKey, ecKey, rsaKey} {
		signer, err := ssh.NewSignerFromKey(key)
		if err != nil {
			return nil, err
		}
		s.config.AddHostKey(signer)
		s.hostKeys = append(s.hostKeys, signer.PublicKey())
	}
	if s.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	go func() {
		for {
			socket, err := s.listener.Accept()
			if err != nil {
				return
			}
			go s.serve(ctx, socket)
		}
	}()
	return s, nil
}

func (s *sshServer) address() string { return s.listener.Addr().String() }

func (s *sshServer) close() {
	s.stop()
	_ = s.listener.Close()
}

// KnownHosts has a line for each of the server's host keys: Ed25519, ECDSA and RSA.
func (s *Server) KnownHosts() (lines []string) {
	for _, key := range s.ssh.hostKeys {
		lines = append(lines, knownhosts.Line([]string{s.ssh.address()}, key)+"\n")
	}
	return lines
}

// SSHLogin is the data of a Secret that logs in over SSH. It knows only the first host key.
func (s *Server) SSHLogin() map[string][]byte {
	return map[string][]byte{"identity": s.ssh.identity, "known_hosts": []byte(s.KnownHosts()[0])}
}

func (s *sshServer) serve(ctx context.Context, socket net.Conn) {
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	if s.down.Load() {
		return
	}
	_, channels, requests, err := ssh.NewServerConn(socket, s.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var payload struct{ Command string }
			_ = ssh.Unmarshal(request.Payload, &payload) // any other request has no command
			path, ok := strings.CutPrefix(payload.Command, "git-upload-pack ")
			_ = request.Reply(ok, nil)
			if ok {
				s.uploadPack(ctx, channel, strings.Trim(path, "'"))
			}
		}
	}
}

func (s *sshServer) uploadPack(ctx context.Context, channel ssh.Channel, path string) {
	defer channel.Close()
	s.listings.Add(1)
	cmd := exec.CommandContext(ctx, s.git, "upload-pack", filepath.Join(s.served(), filepath.Clean("/"+path)))
	cmd.Env, cmd.Stdout, cmd.Stderr = isolated, channel, channel.Stderr()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		defer stdin.Close()
		// A client that wants nothing sends 0000.
		length := make([]byte, 4)
		if _, err := io.ReadFull(channel, length); err == nil && string(length) != "0000" {
			s.fetches.Add(1)
		}
		_, _ = io.Copy(stdin, io.MultiReader(bytes.NewReader(length), channel))
	}()
	var exit struct{ Status uint32 }
	if cmd.Run() != nil {
		exit.Status = 1
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
}

package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
)

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", program)
	}
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %q: %#v", program, args, err)
	}
	return out
}

// newSSHKey returns the file of a private key, and its public key.
func newSSHKey(t *testing.T, passphrase string) (path, public string) {
	path = filepath.Join(t.TempDir(), "key")
	run(t, "ssh-keygen", "-q", "-a", "1", "-t", "ed25519", "-N", passphrase, "-C", "key", "-f", path)
	return path, string(read(t, path+".pub"))
}

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func TestAnyOneHostKeyWillDoAndAWrongKeyIsNamed(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("first", files{"a": "1"})
	with := func(changed files) checkout.Remote {
		login := r.server.SSHLogin()
		for key, value := range changed {
			login[key] = []byte(value)
		}
		return checkout.Remote{URL: r.SSHURL, Login: login}
	}
	for _, line := range r.server.KnownHosts() {
		fetch(t, with(files{"known_hosts": "\ufeff# ours\r\n" + strings.TrimSpace(line) + "\r\n"}))
	}
	host, _, _ := strings.Cut(r.server.KnownHosts()[0], " ")
	path, public := newSSHKey(t, "s3cret")
	locked := string(read(t, path))
	wantRefusal(t, with(files{"known_hosts": ""}), checkout.HostKeyUnknown, "ssh-keyscan")
	wantRefusal(t, with(files{"known_hosts": "git.example.com " + public}), checkout.HostKeyUnknown, "no key for "+host)
	wantRefusal(t, with(files{"known_hosts": host + " " + public}), checkout.HostKeyUnknown, "SHA256:")
	wantRefusal(t, with(files{"identity": public}), checkout.AuthenticationFailed, ".pub")
	wantRefusal(t, with(files{"identity": locked}), checkout.AuthenticationFailed, "passphrase")
	wantRefusal(t, with(files{"identity": locked, "password": "s3cret\n"}), checkout.AuthenticationFailed, "deploy key")
	wantRefusal(t, checkout.Remote{URL: r.SSHURL}, checkout.AuthenticationFailed, "identity")
}

// reword pushes the last commit with another message, and the signature that it had.
func (r repo) reword() {
	path := filepath.Join(r.t.TempDir(), "commit")
	must(r.t, os.WriteFile(path, []byte(r.git("cat-file", "commit", "HEAD")+" and edited\n"), 0o600))
	r.git("push", "--force", "origin", r.git("hash-object", "-w", "-t", "commit", path)+":refs/heads/main")
}

func TestSSHSignatures(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	path, public := newSSHKey(t, "")
	_, stranger := newSSHKey(t, "")
	trusting := func(text string) checkout.Remote {
		return checkout.Remote{URL: r.URL, Signers: secret{"signers": []byte(text)}}
	}
	r.commit("unsigned", files{"a": "1"})
	wantRefusal(t, trusting(public), checkout.VerificationFailed, "not signed")
	wantRefusal(t, checkout.Remote{URL: r.URL, Signers: secret{}}, checkout.VerificationFailed, "no public key")

	r.git("config", "gpg.format", "ssh")
	r.git("config", "user.signingkey", path)
	r.git("config", "commit.gpgsign", "true")
	r.commit("signed", files{"a": "2"})
	for _, before := range []string{"", stranger, "platform@example.com ", `*@example.com namespaces="file,git",valid-after="20200101" `} {
		wantFile(t, fetch(t, trusting(before+public)), "a", "2")
	}
	wantRefusal(t, trusting(stranger), checkout.VerificationFailed, "SHA256:")
	for _, before := range []string{"# ", `a@example.com namespaces="file" `, `a@example.com valid-before="20200101" `, "a@example.com cert-authority "} {
		wantRefusal(t, trusting(stranger+before+public), checkout.VerificationFailed, "does not allow")
	}
	r.reword()
	wantRefusal(t, trusting(public), checkout.VerificationFailed, "does not hold")
}

func TestOpenPGPSignatures(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	// The path of the agent's socket must be short.
	home, err := os.MkdirTemp("", "gpg")
	must(t, err)
	defer os.RemoveAll(home)
	defer run(t, "gpgconf", "--homedir", home, "--kill", "gpg-agent")
	newKey := func(name string) string {
		run(t, "gpg", "--homedir", home, "--batch", "--passphrase", "", "--quick-generate-key", name, "ed25519")
		return string(run(t, "gpg", "--homedir", home, "--export", "--armor", name))
	}
	public, stranger := newKey("platform@example.com"), newKey("stranger@example.com")
	trusting := func(text string) checkout.Remote {
		return checkout.Remote{URL: r.URL, Signers: secret{"keys.asc": []byte(text)}}
	}
	r.Env = []string{"GNUPGHOME=" + home}
	r.git("config", "user.signingkey", "platform@example.com")
	r.git("config", "commit.gpgsign", "true")
	r.commit("signed", files{"a": "1"})
	wantFile(t, fetch(t, trusting(strings.ReplaceAll(stranger+public, "\n", "\r\n"))), "a", "1")
	wantRefusal(t, trusting(stranger), checkout.VerificationFailed, "does not allow")
	r.reword()
	wantRefusal(t, trusting(public), checkout.VerificationFailed, "does not hold")
}

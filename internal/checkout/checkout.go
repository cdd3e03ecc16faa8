// Package checkout reads one commit of a Git repository, or one OCI artifact.
//
// It runs no program and keeps nothing between calls, so a force-push needs no
// repair. Content goes to a temporary file, and only names stay in memory.
// A login reaches its own host alone, and appears in no error.
package checkout

import (
	"cmp"
	"context"
	"io/fs"
	"strings"
	"time"
	"unicode"
)

// Ref picks a commit. With no field set it means the remote's HEAD, or a registry's
// tag "latest". With several, Commit goes before Semver, Tag and Branch, as in Flux.
type Ref struct {
	Branch, Tag string
	// Semver is a range, and picks the highest tag in it.
	Semver string
	// Commit is a whole hash, or for a registry a digest.
	Commit string
}

// Remote is where files come from, and how to reach them.
type Remote struct {
	// URL begins with https://, http://, ssh:// or oci://, or is like git@host:path.
	URL string
	Ref Ref
	// Login is a Secret's data, with the keys that Flux reads, or with token.
	Login map[string][]byte
	// Signers is a Secret's data: armored OpenPGP public keys, SSH public keys and
	// lines of allowed_signers. Unless it is nil, one of them must have signed the commit.
	Signers map[string][]byte
	// PlainHTTP reaches a registry without TLS.
	PlainHTTP bool
	Limits    Limits
}

// Limits bound one call. A field that is zero has its value in DefaultLimits.
type Limits struct {
	// Bytes bounds the download, and also its content when unpacked.
	Bytes int64
	// Files counts folders too.
	Files   int
	Timeout time.Duration
}

// DefaultLimits are well above what the repository of a platform holds.
var DefaultLimits = Limits{Bytes: 512 << 20, Files: 200_000, Timeout: 2 * time.Minute}

// Revision is what a Ref points at.
type Revision struct {
	// ID is a commit's hash, or a manifest's digest.
	ID string
	// Name is the branch or tag that led there. It is empty for a pinned commit.
	Name string
}

// Commit describes what was fetched. Its texts are short, single lines.
type Commit struct {
	ID, Author, Subject string
	Time                time.Time
}

// Snapshot is the files of one commit. It is safe for concurrent reads.
//
// A link is followed while it stays inside. Opening one that does not, and reading
// a submodule or a Git LFS pointer, gives an error that wraps an *Error with InvalidPath.
type Snapshot struct {
	fs.FS
	Commit Commit

	tree *tree
}

// Close frees the disk space. No file can be read afterwards.
func (s *Snapshot) Close() error { return s.tree.spool.close() }

// ReadLink implements fs.ReadLinkFS.
func (s *Snapshot) ReadLink(name string) (string, error) { return s.tree.ReadLink(name) }

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) { return s.tree.Lstat(name) }

// Check refuses a URL or a Ref that no remote could answer. It does no I/O.
func (r Remote) Check() error {
	a, err := parseAddress(r.URL)
	if err != nil {
		return err
	}
	return r.Ref.trimmed().check(a)
}

// Resolve says what the Ref points at now. It lists the remote's refs once, and not at all for a pinned commit.
func (r Remote) Resolve(ctx context.Context) (Revision, error) {
	c, err := r.begin(ctx)
	if err != nil {
		return Revision{}, err
	}
	defer c.end(nil)
	var revision Revision
	switch {
	case c.Ref.Commit != "":
		revision.ID = c.Ref.Commit
	case c.address.isOCI():
		revision, err = c.resolveArtifact()
	default:
		revision, err = c.resolveCommit()
	}
	return revision, c.explain(err)
}

// Fetch downloads what Resolve gave, without its history. If the branch or tag has
// moved meanwhile, it may return the newer commit, and Snapshot.Commit says so.
func (r Remote) Fetch(ctx context.Context, revision Revision) (*Snapshot, error) {
	c, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer c.end(nil)
	spool, err := newSpool(c.Limits.Bytes)
	if err != nil {
		return nil, err
	}
	fetch := c.fetchCommit
	if c.address.isOCI() {
		fetch = c.fetchArtifact
	}
	root, commit, err := fetch(revision, spool)
	if err != nil {
		_ = spool.close() // the first error says more
		return nil, c.explain(err)
	}
	commit.Author, commit.Subject = oneLine(commit.Author), oneLine(commit.Subject)
	t := &tree{root: root, spool: spool}
	return &Snapshot{FS: t, Commit: commit, tree: t}, nil
}

// call is one Resolve or Fetch.
type call struct {
	Remote
	address address
	ctx     context.Context
	// end stops all I/O. Its cause becomes the call's error, whatever a library makes of the failed read.
	end context.CancelCauseFunc
}

func (r Remote) begin(ctx context.Context) (*call, error) {
	a, err := parseAddress(r.URL)
	if err != nil {
		return nil, err
	}
	r.Ref = r.Ref.trimmed()
	if err := r.Ref.check(a); err != nil {
		return nil, err
	}
	r.Limits = Limits{
		Bytes:   cmp.Or(r.Limits.Bytes, DefaultLimits.Bytes),
		Files:   cmp.Or(r.Limits.Files, DefaultLimits.Files),
		Timeout: cmp.Or(r.Limits.Timeout, DefaultLimits.Timeout),
	}
	late := failure(LimitExceeded, "%s was not read within the limit of %s; check the server and the network, or use a smaller repository", a, r.Limits.Timeout)
	ctx, stop := context.WithTimeoutCause(ctx, r.Limits.Timeout, late)
	ctx, cancel := context.WithCancelCause(ctx)
	return &call{Remote: r, address: a, ctx: ctx, end: func(cause error) { cancel(cause); stop() }}, nil
}

// oneLine makes a stranger's text fit for a status and a terminal.
func oneLine(text string) string {
	const most = 200
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.TrimSpace(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, line)))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

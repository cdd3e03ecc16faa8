package checkout

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
	// maxListing is room for about 250,000 refs.
	maxListing = 16 << 20
)

// uploadPack is a conversation with a server's git-upload-pack. go-git's own
// transports bound neither the listing of refs nor the SSH handshake.
type uploadPack interface {
	// listing returns the refs, with which the server begins.
	listing() (io.Reader, error)
	// send returns the answer to the one request.
	send(request []byte) (io.Reader, error)
	// complaint is what the server said beside the protocol before it hung up, if anything.
	complaint() string
	close()
}

// list connects and reads the refs. The caller closes the conversation.
func (c *call) list() (uploadPack, *packp.AdvRefs, error) {
	connect := c.connectHTTP
	if c.address.isSSH() {
		connect = c.connectSSH
	}
	server, err := connect()
	if err != nil {
		return nil, nil, err
	}
	refs := packp.NewAdvRefs()
	listing, err := server.listing()
	if err == nil {
		err = refs.Decode(c.bounded(listing, "the list of branches and tags", maxListing))
	}
	if err == nil || errors.Is(err, packp.ErrEmptyAdvRefs) {
		return server, refs, nil
	}
	defer server.close()
	if errors.Is(err, packp.ErrEmptyInput) {
		err = errors.New(cmp.Or(server.complaint(), "the server hangs up"))
	}
	return nil, nil, err
}

func (c *call) resolveCommit() (Revision, error) {
	server, refs, err := c.list()
	if err != nil {
		return Revision{}, err
	}
	defer server.close()
	found, err := c.find(refs, c.Ref)
	return Revision{ID: found.commit.String(), Name: found.name}, err
}

// target is a commit, and how to ask for it.
type target struct {
	name   string
	commit plumbing.Hash
	wants  []plumbing.Hash
	// history is set if the commit is somewhere behind the wants.
	history bool
}

func (c *call) find(refs *packp.AdvRefs, ref Ref) (target, error) {
	named := func(kind, prefix, name string) (target, error) {
		tip, ok := refs.References[prefix+name]
		if !ok {
			return target{}, failure(RefNotFound, "%s has no %s %.200q; correct ref.%s, or push it", c.address, kind, name, kind)
		}
		return target{name: name, commit: cmp.Or(refs.Peeled[prefix+name], tip), wants: []plumbing.Hash{tip}}, nil
	}
	switch {
	case ref.Commit != "":
		return findPinned(refs, plumbing.NewHash(ref.Commit)), nil
	case ref.Semver != "":
		var tags []string
		for name := range refs.References {
			if tag, ok := strings.CutPrefix(name, tagPrefix); ok {
				tags = append(tags, tag)
			}
		}
		tag, err := c.highestTag(tags)
		if err != nil {
			return target{}, err
		}
		return named("tag", tagPrefix, tag)
	case ref.Tag != "":
		return named("tag", tagPrefix, ref.Tag)
	case ref.Branch != "":
		return named("branch", branchPrefix, ref.Branch)
	case refs.Head == nil:
		return target{}, failure(RefNotFound, "%s is empty, or its default branch is gone; push a commit, or set ref.branch", c.address)
	}
	head := target{name: "HEAD", commit: *refs.Head, wants: []plumbing.Hash{*refs.Head}}
	for _, link := range refs.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(link, "HEAD:"+branchPrefix); ok {
			head.name = oneLine(branch)
		}
	}
	return head, nil
}

// findPinned asks for the commit alone if the server allows that, and else for all history.
func findPinned(refs *packp.AdvRefs, commit plumbing.Hash) target {
	all := target{commit: commit, history: true}
	for name, tip := range refs.References {
		if tip == commit || refs.Peeled[name] == commit {
			return target{commit: commit, wants: []plumbing.Hash{tip}}
		}
		if strings.HasPrefix(name, branchPrefix) || strings.HasPrefix(name, tagPrefix) {
			all.wants = append(all.wants, tip)
		}
	}
	if refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		return target{commit: commit, wants: []plumbing.Hash{commit}}
	}
	return all
}

func (c *call) fetchCommit(revision Revision, spool *spool) (*node, Commit, error) {
	signers, err := parseSigners(c.Signers)
	if err != nil {
		return nil, Commit{}, err
	}
	server, refs, err := c.list()
	if err != nil {
		return nil, Commit{}, err
	}
	defer server.close()
	ref := c.Ref
	if ref.Commit == "" && ref.Semver != "" && revision.Name != "" {
		ref = Ref{Tag: revision.Name} // a higher tag would not be the one that the caller reports
	}
	found, err := c.find(refs, ref)
	if err != nil {
		return nil, Commit{}, err
	}
	gone := failure(RefNotFound, "%s has no commit %s on any branch or tag; it may have been force-pushed away, so correct ref, or push it again", c.address, found.commit)
	if len(found.wants) == 0 {
		return nil, Commit{}, gone
	}
	objects, err := c.download(server, refs, found, spool)
	var known *Error
	switch {
	case err != nil && strings.Contains(err.Error(), "not our ref"):
		return nil, Commit{}, gone
	case found.history && errors.As(c.explain(err), &known) && known.Reason == LimitExceeded:
		// The limit may already have ended the call, so its error is changed in place.
		known.Message = "the server gives a pinned commit only with all history, so tag the commit, or set uploadpack.allowReachableSHA1InWant there: " + known.Message
		return nil, Commit{}, known
	case err != nil:
		return nil, Commit{}, err
	case !objects.has(found.commit, plumbing.CommitObject):
		return nil, Commit{}, gone
	}
	return c.checkOut(objects, found.commit, signers)
}

func (c *call) download(server uploadPack, refs *packp.AdvRefs, found target, spool *spool) (*objectStore, error) {
	// This keeps multi_ack, without which Azure DevOps and CodeCommit refuse. Nothing is negotiated, so it changes no answer.
	request := packp.NewUploadPackRequestFromCapabilities(refs.Capabilities)
	request.Capabilities.Delete(capability.ThinPack)
	request.Wants = found.wants
	if !found.history && refs.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return nil, err
		}
	}
	var body bytes.Buffer
	if err := errors.Join(request.UploadRequest.Encode(&body), pktline.NewEncoder(&body).EncodeString("done\n")); err != nil {
		return nil, err
	}
	answer, err := server.send(body.Bytes())
	if err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	if err := response.Decode(io.NopCloser(c.bounded(answer, "the download", c.Limits.Bytes))); err != nil {
		return nil, err
	}
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	return unpack(c.ctx, pack, spool, c.Limits.Files)
}

package checkout

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

var errDamagedPack = errors.New("it sends a damaged pack")

// objectStore is the objects of one pack, unpacked into a spool. go-git's own
// parser would hold each whole object in memory, and up to 96 MiB more.
type objectStore struct {
	spool   *spool
	objects []packedObject // in the pack's order
	byHash  map[plumbing.Hash]int32
}

type packedObject struct {
	position int64 // in the pack
	// content is a delta's instructions, until they have been applied.
	content span
	hash    plumbing.Hash
	kind    plumbing.ObjectType
}

func (s *objectStore) has(hash plumbing.Hash, kind plumbing.ObjectType) bool {
	i, ok := s.byHash[hash]
	return ok && s.objects[i].kind == kind
}

func (s *objectStore) find(hash plumbing.Hash, kind plumbing.ObjectType) (span, error) {
	if !s.has(hash, kind) {
		return span{}, errDamagedPack
	}
	return s.objects[s.byHash[hash]].content, nil
}

// unpack names each object by the hash of what has arrived, so a commit's signature covers every file.
func unpack(ctx context.Context, pack io.Reader, spool *spool, maxFiles int) (*objectStore, error) {
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	// Beside the files there are the commit, its root folder and perhaps tags.
	if int64(count) > int64(maxFiles)+8 {
		return nil, tooManyFiles(maxFiles)
	}
	s := &objectStore{spool: spool, objects: make([]packedObject, count), byHash: make(map[plumbing.Hash]int32, count)}
	// A delta names its base by position or by hash, and may come before it.
	byPosition, byHash := map[int64][]int32{}, map[plumbing.Hash][]int32{}
	var whole []int32
	for i := range int32(count) {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		o := &s.objects[i]
		o.position = header.Offset
		err = s.store(o, header.Type, header.Length, func(w io.Writer) error {
			_, _, err := scanner.NextObject(w)
			return err
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		switch header.Type {
		case plumbing.OFSDeltaObject:
			byPosition[header.OffsetReference] = append(byPosition[header.OffsetReference], i)
		case plumbing.REFDeltaObject:
			byHash[header.Reference] = append(byHash[header.Reference], i)
		default:
			whole = append(whole, i)
		}
	}
	if _, err := scanner.Checksum(); err != nil {
		return nil, err
	}
	instructions, buffer := bufio.NewReader(nil), make([]byte, 32<<10)
	for next := 0; next < len(whole); next++ {
		base := s.objects[whole[next]]
		s.byHash[base.hash] = whole[next]
		for _, i := range slices.Concat(byPosition[base.position], byHash[base.hash]) {
			if err := cmp.Or(spool.flush(), ctx.Err()); err != nil {
				return nil, err
			}
			instructions.Reset(spool.open(s.objects[i].content))
			if err := s.applyDelta(ctx, &s.objects[i], base, instructions, buffer); err != nil {
				return nil, err
			}
			whole = append(whole, i)
		}
		delete(byHash, base.hash) // a pack may hold an object twice
	}
	return s, spool.flush()
}

// store appends an object's content to the spool.
func (s *objectStore) store(o *packedObject, kind plumbing.ObjectType, size int64, write func(io.Writer) error) error {
	content, err := s.spool.reserve(size)
	if err != nil {
		return err
	}
	hasher := plumbing.NewHasher(kind, size)
	if err := write(io.MultiWriter(s.spool, hasher)); err != nil {
		return err
	}
	if s.spool.size != content.offset+size {
		return errDamagedPack
	}
	o.kind, o.content, o.hash = kind, content, hasher.Sum()
	return nil
}

// applyDelta follows "Deltified representation" in gitformat-pack(5). It reads the base
// from the disk where it is needed; go-git holds it in memory, or reads it from its start.
func (s *objectStore) applyDelta(ctx context.Context, o *packedObject, base packedObject, instructions *bufio.Reader, buffer []byte) error {
	baseSize, baseErr := binary.ReadUvarint(instructions)
	size, err := binary.ReadUvarint(instructions)
	if baseErr != nil || err != nil || int64(baseSize) != base.content.size {
		return errDamagedPack
	}
	return s.store(o, base.kind, int64(size), func(w io.Writer) error {
		for ctx.Err() == nil {
			op, err := instructions.ReadByte()
			if err != nil {
				return nil // store notices if this was not the end
			}
			// Without its top bit, the byte is the length of new content that follows.
			from, length := io.LimitReader(instructions, int64(op)), int64(op)
			if op&0x80 != 0 {
				// The other bits say which of four bytes of offset, and three of length, follow.
				var fields int64
				for i := range 7 {
					if op&(1<<i) != 0 {
						b, err := instructions.ReadByte()
						if err != nil {
							return errDamagedPack
						}
						fields |= int64(b) << (8 * i)
					}
				}
				length = cmp.Or(fields>>32, 0x10000)
				from = io.NewSectionReader(s.spool.open(base.content), fields&0xffffffff, length)
			}
			if n, err := io.CopyBuffer(w, from, buffer); err != nil || n != length || n == 0 {
				return cmp.Or(err, errDamagedPack)
			}
		}
		return ctx.Err()
	})
}

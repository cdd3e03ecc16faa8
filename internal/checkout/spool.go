package checkout

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
)

// spool is one temporary file with all content of a checkout, end to end. No
// name from a remote ever becomes a path on the disk.
type spool struct {
	file        *os.File
	writer      *bufio.Writer
	size, limit int64
}

// span is a part of the spool.
type span struct{ offset, size int64 }

func newSpool(limit int64) (*spool, error) {
	file, err := os.CreateTemp("", "wheelhouse-checkout-")
	if err != nil {
		return nil, diskFailure(err)
	}
	// Without a name the file goes with the process, even one that is killed. Windows refuses, and close tries again.
	_ = os.Remove(file.Name())
	return &spool{file: file, writer: bufio.NewWriterSize(file, 64<<10), limit: limit}, nil
}

// diskFailure drops the name of the temporary file, which differs each time.
func diskFailure(err error) error {
	if path := new(fs.PathError); errors.As(err, &path) {
		err = path.Err
	}
	return failure(LimitExceeded, "the temporary folder %s cannot be written (%v); free some space, or set TMPDIR to another folder", os.TempDir(), err)
}

// reserve refuses, before any work is done, content that would not fit.
func (s *spool) reserve(size int64) (span, error) {
	if size < 0 || size > s.limit-s.size {
		return span{}, tooLarge("the checkout", s.limit)
	}
	return span{s.size, size}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	if _, err := s.reserve(int64(len(p))); err != nil {
		return 0, err
	}
	n, err := s.writer.Write(p)
	if s.size += int64(n); err != nil {
		return n, diskFailure(err)
	}
	return n, nil
}

// flush makes all that was written readable.
func (s *spool) flush() error {
	if err := s.writer.Flush(); err != nil {
		return diskFailure(err)
	}
	return nil
}

func (s *spool) open(at span) *io.SectionReader {
	return io.NewSectionReader(s.file, at.offset, at.size)
}

func (s *spool) read(at span) ([]byte, error) {
	content := make([]byte, at.size)
	_, err := io.ReadFull(s.open(at), content)
	return content, err
}

func (s *spool) close() error {
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}

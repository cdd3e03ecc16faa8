package chartserver

// PublishFile serves a file beside the charts, such as a signature. The index does not change.
func (s *Server) PublishFile(name string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archives[name] = content
}

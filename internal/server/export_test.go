package server

// Patterns lists every route.
func (s *Server) Patterns() []string { return s.patterns }

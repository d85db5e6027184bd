package tick

import (
	"fmt"
	"maps"
)

// A Session identifies one running conversation. Two processes can hold one
// session id and a pid can be reused, so all three fields take part.
type Session struct {
	ID  string `json:"session"`
	PID int    `json:"pid,omitempty"` // 0 where the harness gives none
	// Started tells this process from any other that has had its pid. It is
	// opaque, and only compared.
	Started string `json:"started,omitempty"`
}

// Is reports whether s and other are the same conversation in the same
// process. A side that names no process is compared by id alone.
func (s Session) Is(other Session) bool {
	return s.ID == other.ID && (s.PID == 0 || other.PID == 0 || s.SharesProcess(other))
}

// SharesProcess reports whether s and other are known to run in one process.
func (s Session) SharesProcess(other Session) bool {
	return s.PID != 0 && s.PID == other.PID && s.Started == other.Started
}

func (s Session) String() string {
	id := s.ID
	if id == "" {
		id = "(unnamed)"
	}
	if s.PID == 0 {
		return id
	}
	return fmt.Sprintf("%s (pid %d)", id, s.PID)
}

// An Address holds what a harness needs to find a conversation again, such as
// the path of its log. This package stores it and never looks inside.
type Address map[string]string

// With returns a overlaid by news. It changes neither.
func (a Address) With(news Address) Address {
	if len(news) == 0 {
		return a
	}
	merged := Address{}
	maps.Copy(merged, a)
	maps.Copy(merged, news)
	return merged
}

// An Owner is a session together with the way to reach it.
type Owner struct {
	Session
	Address Address `json:"address,omitempty"`
}

// learn takes in what the owner has newly said about itself.
func (o *Owner) learn(news Owner) {
	if o.PID == 0 {
		o.Session = news.Session
	}
	o.Address = o.Address.With(news.Address)
}

package tick

// Tokens is what a turn cost. Input does not include Cached.
type Tokens struct {
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Total counts every token.
func (t Tokens) Total() int64 { return t.Input + t.Cached + t.Output }

// Plus returns the sum of two costs.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Cached + u.Cached, t.Output + u.Output}
}

package harness

import (
	"encoding/json"
	"fmt"
)

// Parts is the content of a message to or from a model. In JSON it is a list of
// parts, or a string, which stands for one part with that "text".
type Parts[T any] []T

// UnmarshalJSON reads either form.
func (p *Parts[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"text":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]T)(p))
}

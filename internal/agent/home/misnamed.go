package home

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// nearMiss matches the names that editors, downloads and typing give to a file
// that was meant as NAME.toml. It leaves out those that put one aside on
// purpose, such as NAME.toml.bak.
const nearMiss = `(?i)^([^.#].*?)\.(toml\.txt|toml\.rtf|toml\s*|tml|tom|tmol|toml\.|ya?ml|json|conf|ini)$`

// Misnamed returns a cause and a fix for each file in [Dir.Agents] that looks like
// an agent's and is ignored, and for each agent whose name differs from
// another's only in case. Such twins are both served, but are one on other disks.
func (d Dir) Misnamed() []error {
	all, _ := list(d.Agents(), anyFile) // Names reports that
	var (
		found   []error
		ignored []string
		agents  = map[string]string{} // by name in lower case
	)
	for _, file := range slices.Backward(all) { // lower case first
		name, ok := AgentName(file)
		if !ok {
			ignored = append(ignored, file)
		} else if twin, taken := agents[strings.ToLower(name)]; taken {
			found = append(found, fault.New("the agents %q and %q differ only in case, and both are served", name, twin).
				Try("rename %s, or run `heartbeat remove %s`", d.AgentFile(name), name))
		} else {
			agents[strings.ToLower(name)] = name
		}
	}
	if len(ignored) == 0 {
		return found
	}
	pattern := regexp.MustCompile(nearMiss) // not at the start of every hook
	for _, file := range slices.Backward(ignored) {
		match := pattern.FindStringSubmatch(file)
		if match == nil {
			continue
		}
		fix := fmt.Sprintf("rename it to %s.toml", match[1])
		if name, taken := agents[strings.ToLower(match[1])]; taken {
			fix = fmt.Sprintf("move what you need into %s.toml, and delete it", name)
		} else if !strings.HasPrefix(strings.ToLower(match[2]), "t") {
			fix = fmt.Sprintf("write it in TOML, as %s.toml", match[1])
		}
		found = append(found, fault.New("%q is ignored, because an agent's file ends in .toml", d.join("agents", file)).Try("%s", fix))
	}
	return found
}

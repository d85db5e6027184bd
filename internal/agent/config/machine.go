package config

// Machine holds the settings that all agents share. An empty string is unset.
type Machine struct {
	Notify []string // nil if not set; empty for none
	Ping   string
	Listen string // host:port
	Token  string
	// Warning says why the file may have been misread, or is nil.
	Warning error
}

func (m *Machine) settings() []setting {
	return []setting{
		{"notify", into(&m.Notify, parseNotify)},
		{"ping", into(&m.Ping, fromText(parsePing))},
		{"listen", into(&m.Listen, parseListen)},
		{"token", into(&m.Token, fromText(parseToken))},
	}
}

// ParseMachine reads the text of config.toml. The path is only for errors,
// which are of type [*Error].
func ParseMachine(path, text string) (Machine, error) {
	doc, err := parseDocument(path, text)
	if err != nil {
		return Machine{}, err
	}
	var m Machine
	if err := doc.apply(m.settings(), new(builder).settings(), "the agent's own file, agents/NAME.toml"); err != nil {
		return Machine{}, err
	}
	return m, nil
}

// Channels returns the notify list, which is the desktop if it is not set.
func (m Machine) Channels() []string {
	if m.Notify == nil {
		return []string{Desktop}
	}
	return m.Notify
}

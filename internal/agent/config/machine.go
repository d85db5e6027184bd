package config

// Machine holds the settings that all agents share. An empty string is unset.
type Machine struct {
	Notify []string // nil if not set; empty for none
	Ping   string
	Listen string // host:port
	Token  string
	// SendToken lets its holder send messages over HTTP.
	SendToken   string
	ShowReplies bool
	KeepAwake   bool
	Cluster     Cluster
	// Warning says why the file may have been misread, or is nil.
	Warning error
}

func (m *Machine) settings() []setting {
	return append([]setting{
		{"notify", into(&m.Notify, parseNotify)},
		{"ping", into(&m.Ping, fromText(parsePing))},
		{"listen", into(&m.Listen, parseListen)},
		{"token", into(&m.Token, fromText(parseToken))},
		{"send_token", into(&m.SendToken, fromText(parseToken))},
		{"show_replies", into(&m.ShowReplies, parseBool)},
		{"keep_awake", into(&m.KeepAwake, parseBool)},
	}, m.Cluster.settings()...)
}

// ParseMachine reads the text of config.toml. The path is only for errors,
// which are of type [*Error].
func ParseMachine(path, text string) (Machine, error) {
	doc, err := parseDocument(path, text)
	if err != nil {
		return Machine{}, err
	}
	const agentFile = "the agent's own file, agents/NAME.toml"
	var m Machine
	if err := doc.apply(m.settings(), new(builder).settings(), "this file", agentFile); err != nil {
		return Machine{}, err
	}
	if doc.jobs != nil {
		return Machine{}, doc.errorAt(doc.jobs[0].heading.line, "a job does not belong in this file", "move it to "+agentFile)
	}
	if m.SendToken != "" && m.SendToken == m.Token {
		return Machine{}, doc.errorFor("send_token", newError("is the same as token, so whoever can see the page could send", "choose another"))
	}
	if err := m.Cluster.check(doc); err != nil {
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

package unit

import (
	"encoding/xml"
	"strings"
)

const plistHead = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by "watchdog install", which replaces it. -->
<plist version="1.0">
<dict>
`

// plistTail is the same everywhere. It names no file for standard error,
// because launchd would let that grow without end.
const plistTail = `	<key>RunAtLoad</key>
	<true/>
	<!-- Back after any exit, but started at most once in ten seconds. -->
	<key>KeepAlive</key>
	<true/>
	<key>ThrottleInterval</key>
	<integer>10</integer>
	<key>ExitTimeOut</key>
	<integer>20</integer>
	<!-- An agent that was revived from here has a life of its own, at full speed. -->
	<key>AbandonProcessGroup</key>
	<true/>
	<key>ProcessType</key>
	<string>Interactive</string>
</dict>
</plist>
`

func (u Unit) launchd() string {
	var b strings.Builder
	element := func(indent, tag, text string) {
		b.WriteString(indent + "<" + tag + ">")
		_ = xml.EscapeText(&b, []byte(text)) // a Builder cannot fail
		b.WriteString("</" + tag + ">\n")
	}
	entry := func(indent, key, value string) {
		element(indent, "key", key)
		element(indent, "string", value)
	}

	b.WriteString(plistHead)
	entry("\t", "Label", u.Daemon.Service())
	if u.User != "" {
		entry("\t", "UserName", u.User)
	}

	b.WriteString("\t<key>ProgramArguments</key>\n\t<array>\n")
	for _, arg := range append(u.command(), "--log-file", u.LogFile()) {
		element("\t\t", "string", arg)
	}
	b.WriteString("\t</array>\n")

	b.WriteString("\t<key>EnvironmentVariables</key>\n\t<dict>\n")
	for _, name := range u.envNames() {
		entry("\t\t", name, u.Env[name])
	}
	b.WriteString("\t</dict>\n")

	b.WriteString(plistTail)
	return b.String()
}

// launchdCommand returns ProgramArguments, which is the only array in our
// property lists, or nil if text is not XML.
func launchdCommand(text string) []string {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if xml.Unmarshal([]byte(text), &plist) != nil {
		return nil
	}
	return plist.Arguments
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// MaxJobs is the limit on one agent's jobs.
const MaxJobs = 100

// A Job is a named prompt with a trigger of its own.
type Job struct {
	Name string
	// Fault is why the job cannot be used, or nil. With one, only Name is set, and may be "".
	Fault error

	// Schedule holds only the hours of a job that has Watch.
	Schedule schedule.Schedule
	Watch    []string // absolute paths, whose last part may be a pattern
	// One of Prompt, an absolute path, and Text is set.
	Prompt, Text string
	Gate         []string
	Expires      time.Duration // 0 for the default
	Forward      Forward       // "" for the agent's
	TurnLimit    time.Duration // 0 for the agent's
	DailyTokens  int64         // 0 for no cap of its own
	// Fresh is set if each run has a conversation of its own, and Model is its model, or "".
	Fresh bool
	Model string
}

// Trigger describes what sets the job off. Paths are given from dir.
func (j Job) Trigger(dir string) string {
	if j.Watch == nil {
		return j.Schedule.String()
	}
	paths := slices.Clone(j.Watch)
	for i, path := range paths {
		paths[i] = Relative(dir, path)
	}
	return "watch " + strings.Join(paths, ", ")
}

// Relative returns the shortest name by which a program in dir finds path.
func Relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// Jobs checks and returns the agent's jobs, in the order of its file. That is put off
// until now, because the hook reads the settings on every prompt, and needs no job.
func (a Agent) Jobs() []Job {
	if a.jobs == nil {
		return nil
	}
	return a.jobs()
}

func (b *builder) parseJobs(tables []*document) (jobs []Job) {
	lines := map[string]int{}
	for _, doc := range tables {
		j := jobBuilder{agent: b, timing: timing{every: 24 * time.Hour, zone: b.zone}}
		err := j.read(doc)
		if first, taken := lines[strings.ToLower(j.Name)]; taken && j.Name != "" {
			err, j.Name = doc.errorAt(doc.heading.line, fmt.Sprintf("there is a job %q already, on line %d", j.Name, first), "give each job its own name"), ""
		} else if lines[strings.ToLower(j.Name)] = doc.heading.line; len(jobs) >= MaxJobs {
			err = doc.errorAt(doc.heading.line, fmt.Sprintf("an agent can have %d jobs", MaxJobs), "join some, or move them to another agent")
		}
		if bad, ok := errors.AsType[*Error](err); ok {
			bad.Cause = strings.TrimSpace("job "+j.Name) + ": " + bad.Cause
			j.Job = Job{Name: j.Name, Fault: bad}
		}
		jobs = append(jobs, j.Job)
	}
	return jobs
}

// A jobBuilder collects a job's settings while its table is read.
type jobBuilder struct {
	Job
	timing
	agent *builder
}

func (j *jobBuilder) settings() []setting {
	return []setting{
		{"name", into(&j.Name, fromText(parseJobName))},
		{"cron", into(&j.cron, parseCron)},
		{"every", into(&j.every, parseDuration)},
		{"watch", into(&j.Watch, j.parseWatch)},
		{"prompt", into(&j.Prompt, fromText(j.agent.parsePath))},
		{"text", into(&j.Text, parseJobText)},
		{"hours", into(&j.hours, parseHours)},
		{"gate", into(&j.Gate, parseCommand)},
		{"expires", into(&j.Expires, parseDuration)},
		{"forward", into(&j.Forward, parseForward)},
		{"turn_limit", into(&j.TurnLimit, parseDuration)},
		{"daily_tokens", into(&j.DailyTokens, parseCount)},
		{"fresh", into(&j.Fresh, parseBool)},
		{"model", into(&j.Model, parseText)},
	}
}

func (j *jobBuilder) read(doc *document) (err error) {
	name, named := doc.find("name")
	j.Name, _ = fromText(parseJobName)(name.value) // so that any fault can name the job
	if err := cmp.Or(doc.fault, doc.apply(j.settings(), j.agent.settings(), "a job", "the lines above the first [[job]]")); err != nil {
		return err
	}
	if !named {
		return doc.errorAt(doc.heading.line, "it has no name", `add one, such as name = "triage"`)
	}
	if err := doc.exactlyOne(`add cron = "0 6 * * *", every = "2h" or watch = ["inbox/"]`, "cron", "every", "watch"); err != nil {
		return err
	}
	if err := doc.exactlyOne(`add prompt = "FILE.md", or text = "what to do"`, "prompt", "text"); err != nil {
		return err
	}
	if j.Prompt+j.Text == "" {
		return doc.errorFor("prompt", newError("is empty", "name a file"))
	}
	j.Schedule, err = j.schedule(doc)
	return cmp.Or(err, j.checkFresh(doc))
}

func (d *document) exactlyOne(fix string, keys ...string) error {
	set := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !d.has(key) })
	switch len(set) {
	case 0:
		return d.errorAt(d.heading.line, "it has no "+strings.Join(keys, " or "), fix)
	case 1:
		return nil
	}
	return d.errorFor(set[1], newError(set[0]+" is set too", "remove one of the two"))
}

// MessagePrefix starts the ID of every message, and so no job's name.
const MessagePrefix = "m-"

// IsMessageID tells the ID of a message from the name of a job.
func IsMessageID(name string) bool { return strings.HasPrefix(name, MessagePrefix) }

// CheckJobName is [CheckName] for a job.
func CheckJobName(name string) error {
	if IsMessageID(name) {
		return newError(fmt.Sprintf("the job name %.80q starts with %q, as the IDs of messages do", name, MessagePrefix), "choose another name")
	}
	return checkName("job", name)
}

func parseJobName(name string) (string, error) {
	if err := CheckJobName(name); err != nil {
		return "", err
	}
	return name, nil
}

func parseJobText(value any) (string, error) {
	text, ok := value.(string)
	if text = strings.TrimSpace(text); !ok || text == "" || strings.Contains(text, "\x00") {
		return "", newError("must be text", "write what the agent is to do, in double quotes")
	}
	return text, nil
}

func (j *jobBuilder) parseWatch(value any) ([]string, error) {
	const example = `write files or folders in quotes, such as ["inbox/"] or ["mail/*.eml"]`
	paths, ok := parseList(listOf(value))
	if !ok || len(paths) == 0 || slices.Contains(paths, "") {
		return nil, newError("must be a list of paths", example)
	}
	for i, path := range paths {
		dir, last := filepath.Split(strings.TrimSuffix(path, "/"))
		if _, err := filepath.Match(last, ""); err != nil || strings.ContainsAny(dir, "*?") || strings.Contains(last, "**") || strings.Contains(last, "{") && strings.Contains(last, ",") {
			return nil, newError("only the last part of a path can be a pattern, with *, ? and [] alone, and a folder is watched with all that is below it", example)
		}
		var err error
		if paths[i], err = fromText(j.agent.parsePath)(path); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

package cli

import (
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
)

// release is set by the linker; see .goreleaser.yaml.
var release string

// version returns the release, or else what Go recorded of the checkout.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "(devel)"
}

// Group adds commands that help lists under one title. Groups and their commands
// are listed in the order given, and cobra's own two join the last group.
func (app *App) Group(title string, commands ...*cobra.Command) {
	cobra.EnableCommandSorting = false // cobra has no such setting for one command
	app.Root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	app.Root.AddCommand(commands...)
	app.Root.SetHelpCommandGroupID(title)
	app.Root.SetCompletionCommandGroupID(title)
}

// prepareHelp gives cmd and those below it the installed names in their help,
// and the completions that their usage lines imply.
func (app *App) prepareHelp(cmd *cobra.Command) {
	cmd.Long, cmd.Example = installed.Spell(cmd.Long), installed.SpellExamples(cmd.Example)
	switch {
	case cmd.ValidArgsFunction != nil, cmd.ValidArgs != nil:
	case strings.HasPrefix(cmd.Use, cmd.Name()+" [NAME]"):
		cmd.ValidArgsFunction = app.completeAgent
	case cmd.Use == cmd.Name():
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		app.prepareHelp(sub)
	}
}

// checkHelpTopics makes help for a command that does not exist bad usage.
func (app *App) checkHelpTopics() {
	app.Root.InitDefaultHelpCmd()
	help, _, _ := app.Root.Find([]string{"help"}) // it has just been added
	help.Args = func(_ *cobra.Command, topic []string) error {
		cmd, rest, err := app.Root.Find(topic)
		if err != nil || !cmd.HasSubCommands() {
			return err
		}
		return cobra.NoArgs(cmd, rest)
	}
}

// completeAgent offers the agents' names as the first argument. A shell has no
// place for an error, so a home folder that cannot be read offers nothing.
func (app *App) completeAgent(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if h, err := home.Resolve(app.home); err == nil && len(args) == 0 {
		names, _ = h.Names()
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

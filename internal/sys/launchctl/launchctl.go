// Package launchctl asks launchd about a job, and has it start one.
//
// Apple does not promise the form of what launchctl prints, and this reading of it
// follows reports, not a Mac. It stands apart from package service so that the
// daemons can use it without linking an installer.
package launchctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// The exit statuses of launchctl that say more than "failed".
const (
	noDomain    = 112
	noJob       = 113
	unsupported = 125 // in the desktop's domain, of a user who is logged in only over SSH
)

// callLimit outlasts a job's ThrottleInterval and ExitTimeOut, for which a call may wait.
const callLimit = 30 * time.Second

// ErrNoDomain is wrapped in the error for a domain that is not there, as a
// user's is not until they log in at the screen.
var ErrNoDomain = errors.New("this user has no desktop session")

// A Domain is a set of jobs.
type Domain string

// System is the domain of the machine's jobs. Only root can change it.
const System Domain = "system"

// Desktop returns the domain of this user's desktop session, where the Keychain
// and notifications are, even when we are called over SSH.
func Desktop() Domain { return Domain("gui/" + strconv.Itoa(os.Getuid())) }

// Target names one job in d.
func (d Domain) Target(label string) string { return string(d) + "/" + label }

// Run runs launchctl, and returns its output.
func Run(ctx context.Context, verb string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	out, err := exec.CommandContext(ctx, "launchctl", append([]string{verb}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("launchctl %s: %s (%w)", verb, strings.Join(strings.Fields(string(exit.Stderr)), " "), err)
	}
	if status := exitStatus(err); status == noDomain || status == unsupported {
		err = fmt.Errorf("%w: %w", ErrNoDomain, err)
	}
	return string(out), err
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

// Job returns what launchd knows of a job, which is the zero Job if it is not loaded.
func (d Domain) Job(ctx context.Context, label string) (Job, error) {
	out, err := Run(ctx, "print", d.Target(label))
	switch {
	case exitStatus(err) == noJob:
		return Job{}, nil
	case err != nil:
		return Job{}, err
	}
	return parseJob(out), nil
}

// Kickstart starts a job that is loaded and has no process, and reports whether it
// did. launchd can put off RunAtLoad and KeepAlive for good, but not a demand.
func (d Domain) Kickstart(ctx context.Context, label string) (started bool, err error) {
	if job, err := d.Job(ctx, label); err != nil || !job.Loaded || job.PID != 0 {
		return false, err
	}
	// With no -k, a process that has started meanwhile is left alone.
	_, err = Run(ctx, "kickstart", d.Target(label))
	return err == nil, err
}

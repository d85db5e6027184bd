// Package service runs the heartbeat and the watchdog under systemd or launchd.
//
// It does not promise that a daemon is healthy because its manager says so:
// only a [Probe] can tell. It passes on no secret, so an agent that is
// revived by a service cannot log in with a variable from your shell. launchd
// does not restart a frozen daemon, and the code for it is tested with a scripted
// launchctl, not on a Mac. No other manager is supported, and each user, and the
// machine, has one pair of services, which serves one home folder.
//
// [Plan] works out what to run, and [Services] installs and controls it.
// Package unit renders the files and reads them back.
//
// github.com/kardianos/service finds the manager and drives systemd, with the
// template in package unit. launchd is driven directly: the library's load and
// unload act on the caller's domain, which differs over SSH.
package service

// Package guest holds the tests that need a real systemd. They install
// services, suspend and reboot, so they have the build tag guest, and refuse to
// run outside the emulated machine that "make test-systemd" boots. There they
// run in the order written, and each builds on the last.
package guest

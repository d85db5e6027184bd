// Package guest holds the tests that need a real systemd. They install
// services, suspend and reboot, so they are skipped everywhere but in the
// emulated machine that "make test-systemd" boots. There they run in the order
// written, and each builds on the last.
package guest

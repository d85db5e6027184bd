package service_test

import (
	"testing"

	"github.com/heartbeat/heartbeat/service/unit"
)

func TestInstallThatCannotBeEnabledLeavesNothing(t *testing.T) {
	m := newMachine(t, unit.Systemd, false)
	if _, err := m.Install(t.Context(), m.units("cannot-enable")); err == nil {
		t.Fatal("install succeeded")
	}
	m.wantNoFiles()
}

func TestInstallTurnsLingerOn(t *testing.T) {
	m := newMachine(t, unit.Systemd, false)
	if caveat := m.install("good").Caveat; caveat != nil || !m.is("linger") {
		t.Errorf("linger is %v, with the caveat %v", m.is("linger"), caveat)
	}
	outcome, err := m.Uninstall(t.Context())
	check(t, err)
	wantProblem(t, outcome.Caveat, "lingering is still on", "loginctl disable-linger")
}

func TestInstallWarnsWhenLingerIsDenied(t *testing.T) {
	m := newMachine(t, unit.Systemd, false)
	m.set("deny-linger")
	wantProblem(t, m.install("good").Caveat, "Access denied", "sudo loginctl enable-linger")
	m.wantRunning("good")
}

// Package tick decides whether a heartbeat is alive.
//
// It does not promise security: the key in a stamp guards against accidents,
// not against another program of the same user, which can read the secret. It
// does not stop a stale branch from running, only from counting. A tick proves
// that a beat arrived, not that the agent did anything useful with it. And the
// lock is a local file lock, so a state folder belongs to one machine.
//
// A sender signs a [Stamp] and ends the first line of a message with it. Code
// inside the conversation finds the stamp and passes it to [State.Admit], the
// one place that decides whether a beat counts. Anyone can then ask [Judge]
// for a verdict, and the sender asks [Next] what to send, and when.
//
// Decisions are pure: they take a [State], an event and an [Instant]. Read its
// fields freely, and change them only through its methods. Only
// [Store] and [Now] touch the machine.
package tick

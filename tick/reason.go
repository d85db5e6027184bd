package tick

// A Reason is a stable code for the cause of a verdict, a warning or a stray.
// Harnesses add codes of their own.
type Reason string

// Why an agent is paused.
const (
	ByUser Reason = "user"
	Quit   Reason = "quit"
)

// Why an agent is unknown.
const (
	DamagedState Reason = "damaged-state"
	NewerFormat  Reason = "newer-format"
	CannotWrite  Reason = "cannot-write"
	CannotRead   Reason = "cannot-read"
	NotArmed     Reason = "not-armed"
	BadSettings  Reason = "bad-settings"
	NoProgram    Reason = "program-missing"
	Unreadable   Reason = "harness-unreadable"
	NoLease      Reason = "no-lease"
)

// Why an agent is gone.
const (
	ProcessEnded Reason = "process-ended"
	NoMachine    Reason = "no-machine"
)

// Why an agent is blocked or busy.
const (
	Dialog       Reason = "dialog"
	Draft        Reason = "draft"
	InboundHeld  Reason = "inbound-held"
	NoRoute      Reason = "no-route"
	OpenTurn     Reason = "open-turn"
	Stuck        Reason = "stuck"
	Looping      Reason = "looping"
	Overrun      Reason = "overrun"
	SlowDelivery Reason = "slow-delivery"
)

// Why an agent is failing.
const (
	RateLimit   Reason = "rate-limit"
	Auth        Reason = "auth"
	TooLong     Reason = "too-long"
	ServerError Reason = "server-error"
	APIError    Reason = "api-error"
	Unanswered  Reason = "unanswered"
)

// Why an agent is stale, late or starting.
const (
	NotSent    Reason = "not-sent"
	SendFailed Reason = "send-failed"
	NotArrived Reason = "not-arrived"
	NoOwner    Reason = "no-owner"
	TimerLost  Reason = "timer-lost"
	Unrecorded Reason = "unrecorded"
)

// Why a due beat is not sent to the model.
const (
	Outstanding Reason = "outstanding"
	BackingOff  Reason = "backing-off"
	NothingToDo Reason = "gate-closed"
	TokenCap    Reason = "token-cap"
)

// Why a run waits or has ended, besides the above.
const (
	NotDue      Reason = "not-due"
	CutShort    Reason = "cut-short"
	Interrupted Reason = "interrupted"
)

// Why a job or a message needs attention.
const (
	JobMissed   Reason = "job-missed"
	JobFailing  Reason = "job-failing"
	JobFailed   Reason = "job-failed"
	Retrying    Reason = "retrying"
	WatchLoop   Reason = "watch-loop"
	BadJob      Reason = "bad-job"
	MessageLost Reason = "message-lost"
	LeftBehind  Reason = "left-behind"
)

// Why a message is a stray.
const (
	OldGeneration Reason = "old-generation"
	WrongOwner    Reason = "wrong-owner"
	Replay        Reason = "replay"
	BadKey        Reason = "bad-key"
)

// What a warning is about.
const (
	Flood         Reason = "flood"
	SecondTimer   Reason = "second-timer"
	TimerExpiring Reason = "timer-expiring"
	Copied        Reason = "copy"
	Restored      Reason = "restored"
	GateFailed    Reason = "gate-failed"
	EmptyReplies  Reason = "empty-replies"
)

// A Problem is a code for programs, and for people a sentence that ends with
// the next step.
type Problem struct {
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

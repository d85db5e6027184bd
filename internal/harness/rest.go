package harness

import "github.com/heartbeat/heartbeat/tick"

// Resting is the reason of an Idle observation for a conversation whose process the
// harness has stopped as a matter of routine. The route starts it again, so the
// caller does not take the end of that process for a death.
const Resting tick.Reason = "resting"

// An OpenClaw plugin that reports each of heartbeat's messages with `heartbeat tick`,
// once the run that carried it is over. It only observes: no handler throws, returns
// a value or waits for anything.

import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

// OpenClaw starts every line of an event with "System: ", and only the first with a time.
const FIRST_LINE =
  /^System: \[[^\]\n]+\] .*(?<text>\[(?<kind>heartbeat|wake|test|job) (?<agent>\w[\w-]*) [\w-]+ gen=\d+(?: n=\d+)? key=[0-9a-f]+\])$/gm;

// What OpenClaw puts in the user's place in a turn that no human began.
const NO_HUMAN = /^\[OpenClaw (session event|heartbeat poll)\]/;

// Only a code is reported, since a provider's error may quote a key or a prompt.
const REASONS = new Map([
  ["auth", "auth"],
  ["auth_permanent", "auth"],
  ["rate_limit", "rate-limit"],
  ["billing", "rate-limit"],
  ["context_overflow", "too-long"],
  ["overloaded", "server-error"],
  ["server_error", "server-error"],
  ["timeout", "server-error"],
]);

const TICK_TIMEOUT_MS = 30_000;
// Bounds the memory, should a version of OpenClaw stop saying that runs have ended.
const MAX_OPEN_RUNS = 100;

// OpenClaw registers a plugin more than once. One copy gets a run's hooks, and another its end.
const shared = (globalThis[Symbol.for("heartbeat.openclaw")] ??= { runs: new Map(), reports: Promise.resolve() });

export default {
  id: "heartbeat",
  register(api) {
    const command = api.pluginConfig?.command ?? ["heartbeat"];
    const warn = (error) => api.logger.warn(`heartbeat: ${error.message}`);
    const guarded = (handler) => (event, context) => {
      try {
        handler(event, context);
      } catch (error) {
        warn(error);
      }
    };

    api.on("llm_input", guarded(noteStamps));
    api.on("llm_output", guarded(noteAnswer));
    api.on("agent_end", guarded(noteSpeaker));
    // The hooks fire for each attempt. Only this event comes after retries and fallback models.
    api.agent.events.registerAgentEventSubscription({
      id: "heartbeat",
      streams: ["lifecycle"],
      handle: guarded(({ runId, data }) => {
        const run = shared.runs.get(runId);
        if (!run || !data.executionSettled) return;
        shared.runs.delete(runId);
        // One at a time and oldest first, since a beat that follows a later one is a replay.
        for (const report of reportsOf(run, data)) {
          shared.reports = shared.reports.then(() => tick(command, report)).catch(warn);
        }
      }),
    });
  },
};

// Events are neither in the prompt nor in the history, but in a block that OpenClaw adds to this one run.
function noteStamps(event, context) {
  const block = event.historyMessages.at(-1);
  if (block?.customType !== "openclaw.runtime-context") return;
  const stamps = (block.details?.fragments ?? []).flatMap(({ text }) => [...text.matchAll(FIRST_LINE)]);
  if (stamps.length === 0) return;

  const run = shared.runs.get(event.runId) ?? {
    session: context.sessionKey,
    human: context.trigger !== "heartbeat",
    stamps: new Map(),
  };
  for (const { groups } of stamps) run.stamps.set(groups.text, groups);
  shared.runs.set(event.runId, run);
  if (shared.runs.size > MAX_OPEN_RUNS) shared.runs.delete(shared.runs.keys().next().value);
}

function noteAnswer(event) {
  const run = shared.runs.get(event.runId);
  if (run) run.answer = event.lastAssistant;
}

// OpenClaw aborts an event's run when the human speaks. Should it add their words to the run instead, the reply is theirs.
function noteSpeaker(event, context) {
  const run = shared.runs.get(context.runId);
  if (run) run.lastWordIsOurs = NO_HUMAN.test(textOf(event.messages.findLast(({ role }) => role === "user")));
}

function textOf(message) {
  const content = message?.content ?? "";
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function failureOf(run, end) {
  if (end.aborted) return "unanswered";
  if (end.phase === "end" && run.answer && !["error", "aborted"].includes(run.answer.stopReason)) return "";
  return REASONS.get(end.errorObservation?.failoverReason) ?? "api-error";
}

function reportsOf(run, end) {
  const stamps = [...run.stamps.values()];
  const failed = failureOf(run, end);
  const reply = failed || run.human || !run.lastWordIsOurs ? "" : textOf(run.answer);
  // Someone may wait for a job's reply. Without a job one message gets it, so that it is forwarded once.
  const jobs = stamps.filter(({ kind }) => kind === "job");
  const answered = jobs.length > 0 ? jobs : [stamps.findLast(({ kind }) => kind !== "test") ?? stamps.at(-1)];
  return stamps.map((stamp) => ({ stamp, session: run.session, failed, reply: answered.includes(stamp) ? reply : "" }));
}

async function tick([program, ...flags], { stamp, session, failed, reply }) {
  const args = [...flags, "tick", stamp.agent, "--session", session, "--pid", String(process.pid)];
  if (failed) args.push("--failed", failed);
  if (!reply) return execute(program, args, stamp.text);

  const folder = await mkdtemp(join(tmpdir(), "heartbeat-reply-"));
  try {
    const file = join(folder, "reply");
    await writeFile(file, reply, { mode: 0o600 });
    await execute(program, [...args, "--reply", file], stamp.text);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function execute(program, args, input) {
  return new Promise((resolve, reject) => {
    const limits = { timeout: TICK_TIMEOUT_MS, killSignal: "SIGKILL" };
    const child = execFile(program, args, limits, (error) => (error ? reject(error) : resolve()));
    child.stdin.on("error", () => {}); // unhandled, a broken pipe would end the gateway
    child.stdin.end(`${input}\n`);
  });
}

// The half of the plugin that runs beside OpenCode's sessions. It calls the
// heartbeat's hook, keeps a report of this process in the spool folder, and
// submits the messages that are left there. Whatever fails in it, prompts go through.

import { execFile } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import fs from "node:fs"
import path from "node:path"
import { isMainThread } from "node:worker_threads"

const STAMP = /^.*\[(heartbeat|wake|test|job) \S+ \S+ gen=\d+ .*\]\s*(\n|$)/
const JUST_MADE = 60_000 // a long conversation takes a while to fork
const START_LIMIT = 120_000 // the first turn of a process loads the provider
const PROGRESS_STEP = 10_000
const MEND_EVERY = 2_000
const MAX_TEXT = 500

const spool = (name) => `${site.spool}/${name}`
const roles = new Map([["serve", "server"], ["web", "server"], ["run", "one-shot"]])
const report = {
  format: site.format,
  pid: process.pid,
  // The terminal interface keeps the main thread for itself.
  role: !isMainThread ? "terminal" : (roles.get(process.argv.find((word) => roles.has(word))) ?? "one-shot"),
  program: process.execPath,
  env: Object.fromEntries(site.kept.filter((name) => process.env[name]).map((name) => [name, process.env[name]])),
  withheld: site.withheld.filter((name) => process.env[name]),
  sessions: {},
}
const known = new Map() // by session id; a subagent's id leads to its parent's entry
let client, watcher, saved, onScreen

// Work is done in order, so that the hook hears of a turn's end before the next prompt.
let queue = Promise.resolve()
const enqueue = (work) => (queue = queue.then(work).catch(() => {}).then(save).catch(() => {}))

function write(name, value) {
  fs.writeFileSync(spool(`${name}.new`), JSON.stringify(value), { mode: 0o600 })
  fs.renameSync(spool(`${name}.new`), spool(name))
}

function save() {
  for (const s of known.values()) s.facts.open = s.turn && describe(s)
  const text = JSON.stringify(report)
  if (!report.started || text === saved) return
  write(`${process.pid}.json`, report)
  saved = text
}

async function hook(event, s, details) {
  try {
    save() // the hook reads it
  } catch {}
  const output = await new Promise((resolve) => {
    const child = execFile(site.program, site.args, { timeout: site.patience, killSignal: "SIGKILL" }, (_, out) => resolve(out))
    child.stdin.on("error", () => {}).end(JSON.stringify({ event, pid: process.pid, session: s?.id, ...details }))
  })
  const reply = JSON.parse(output || "{}")
  report.started ??= reply.started
  if (reply.context) s.context.push(reply.context)
  if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "info", duration: 15_000 } }).catch(() => {})
}

const ask = async (method, id, body) => (await client.session[method]({ path: { id }, body, throwOnError: true })).data

// session returns the entry of a conversation. Its messages are read once.
async function session(id) {
  if (known.has(id)) return known.get(id)
  const info = await ask("get", id)
  const s = info.parentID ? await session(info.parentID) : { id, info, context: [], facts: { dialogs: [], asks: {}, undone: !!info.revert } }
  if (!info.parentID) {
    for (const message of await ask("messages", id)) if (message.info.role === "user") notePrompt(s, message.info)
    report.sessions[id] = s.facts
  }
  known.set(id, s)
  return s
}

// A fork has no link to its source, but its messages keep their times.
function notePrompt(s, message) {
  s.facts.root ??= String(message.time.created)
  if (!s.prompt || message.time.created >= s.prompt.time.created) s.prompt = message
}

function openTurn(s) {
  return (s.turn ??= { id: randomBytes(6).toString("hex"), human: false, calls: new Map(), replies: new Set(), tools: new Set() })
}

function describe({ turn, window }) {
  const { id, human, newest, run, longest } = turn
  return { id, human, newest, run, longest, window, calls: [...turn.calls.values()], replies: turn.replies.size }
}

// OpenCode stays idle for a while after it has taken a message. That counts as
// work, or messages would pile up in it.
function expectTurn(s) {
  if (s.facts.since) return
  s.facts.since = Date.now()
  s.starting = true
}

async function prompted(id, { message, parts }) {
  const s = await session(id)
  if (s.id !== id) return []
  const text = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
  notePrompt(s, message)
  await arrived(s, text, message.id)
  return s.context
}

async function arrived(s, text, messageID) {
  s.facts.used = true
  const turn = openTurn(s)
  if (STAMP.test(text)) {
    s.submitted = undefined
    Object.assign(turn, { unanswered: messageID, stored: false, replies: new Set() })
    expectTurn(s)
  } else {
    turn.human ||= text !== ""
  }
  await hook("prompt", s, { text, turn: turn.id })
}

function noteMessage(s, message) {
  if (message.role === "assistant") return noteReply(s, message)
  if (message.sessionID !== s.id) return
  notePrompt(s, message)
  if (message.id === s.turn?.unanswered) s.turn.stored = true
}

// A step begins anew with each retry of a call, so that is no sign of work.
function notePart(s, part) {
  if (part.type === "step-start") return
  s.facts.progress = Date.now() - (Date.now() % PROGRESS_STEP)
  const { turn } = s
  if (!turn?.calls.has(part.messageID)) return
  if (!turn.unanswered) turn.replies.add(part.messageID)
  if (part.type === "text" && part.sessionID === s.id && part.text.trim()) noteText(turn, part)
  if (part.type !== "tool" || part.state.status === "pending" || turn.tools.has(part.id)) return
  turn.tools.add(part.id)
  const input = createHash("sha256").update(JSON.stringify(part.state.input ?? null)).digest("hex").slice(0, 16)
  const repeats = turn.run?.tool === part.tool && turn.run.input === input
  turn.run = { tool: part.tool, input, calls: repeats ? turn.run.calls + 1 : 1 }
  if (turn.run.calls > (turn.longest?.calls ?? 0)) turn.longest = turn.run
}

// The final reply is the text of the last message that has any. A summary is no reply.
function noteText(turn, { id, messageID, text }) {
  if (messageID === turn.summary) return
  if (turn.said?.messageID !== messageID) turn.said = { messageID, parts: new Map() }
  turn.said.parts.set(id, text)
}

function noteReply(s, message) {
  if (!s.turn) return // a fork is being filled
  s.turn.calls.set(message.id, message.tokens)
  if (message.sessionID !== s.id) return
  if (message.parentID >= s.turn.unanswered) delete s.turn.unanswered
  if (message.summary) s.turn.summary = message.id
  s.turn.finish = message.finish
  if (message.finish) {
    Object.assign(s.turn, { error: message.error, newest: message.tokens })
    delete s.facts.retry
  }
}

async function noteStatus(s, status) {
  // After an error, idle comes twice, and the next message may be in between.
  if (status.type === "idle") return s.starting || endTurn(s)
  openTurn(s)
  s.starting = false
  s.facts.since ??= Date.now()
  if (status.type === "retry") s.facts.retry = { next: status.next, wait: Math.round(status.next - Date.now()), message: status.message }
}

async function noteError(s, error) {
  // A plugin that runs before this one has refused our message.
  if (s.starting && s.submitted) await arrived(s, s.submitted, "refused")
  if (s.turn) s.turn.error = error
  if (s.starting) await endTurn(s)
}

async function endTurn(s) {
  const { facts, turn } = s
  Object.assign(s, { starting: false, submitted: undefined })
  Object.assign(facts, { since: undefined, retry: undefined, dialogs: [], asks: {} })
  if (!turn) return
  const { name, data } = turn.error ?? {}
  const error = name && { name, status: data?.statusCode, message: data?.message?.slice?.(0, MAX_TEXT) }
  const unanswered = !!turn.unanswered
  const ending = { finish: turn.finish, error, empty: !turn.said && !turn.summary, unanswered, refused: unanswered && !turn.stored }
  facts.last = { ...describe(s), ...ending }
  s.turn = undefined
  await hook("idle", s, { turn: turn.id, ...ending, reply: [...(turn.said?.parts.values() ?? [])].join("\n\n") })
}

function opened(s, { id, permission, patterns, questions }) {
  s.facts.dialogs.push(id)
  s.facts.asks[id] = { tool: String(permission ?? "question"), subject: String(patterns?.join("; ") ?? questions?.[0]?.question ?? "").slice(0, MAX_TEXT) }
}

function closed(s, { requestID }) {
  s.facts.dialogs = s.facts.dialogs.filter((id) => id !== requestID)
  delete s.facts.asks[requestID]
}

// These count for a conversation when they happen in one of its subagents too.
const familyEvents = {
  "permission.asked": opened,
  "permission.replied": closed,
  "question.asked": opened,
  "question.replied": closed,
  "question.rejected": closed,
  "message.part.updated": (s, { part }) => notePart(s, part),
  "message.updated": (s, { info }) => noteMessage(s, info),
}
const ownEvents = {
  "session.status": (s, { status }) => noteStatus(s, status),
  "session.error": (s, { error }) => noteError(s, error),
  "session.compacted": (s) => hook("compacted", s),
  "session.updated": (s, { info }) => (s.facts.undone = !!info.revert),
  "session.created": (s) => report.role === "server" && ((s.facts.used = true), hook("start", s, { origin: "new" })),
  "session.deleted": (s) => (delete report.sessions[s.id], hook("quit", s)),
}

function observe({ type, properties }) {
  const id = properties?.sessionID
  if (!id || !(type in familyEvents || type in ownEvents)) return
  enqueue(async () => {
    const s = await session(id)
    await (familyEvents[type] ?? (s.id === id ? ownEvents[type] : undefined))?.(s, properties)
  })
}

// followScreen reports a change of the session that the terminal shows.
async function followScreen() {
  const id = fs.readFileSync(spool(`${process.pid}.screen`), "utf8")
  if (id === onScreen) return
  report.shown = "" // also if the session cannot be read
  const s = id ? await session(id) : undefined
  const left = known.get(report.last)
  onScreen = id
  if (s) report.shown = s.id
  if (!s || s === left) return

  const justMade = !s.shown && Date.now() - s.info.time.created < JUST_MADE && s.info.time.created > (left?.shown ?? performance.timeOrigin)
  s.shown = Date.now()
  Object.assign(report, { last: s.id, replaced: justMade ? left?.id : undefined })
  if (left && !justMade) await hook("quit", left)
  await hook("start", s, { origin: !justMade ? "existing" : / \(fork #\d+\)$/.test(s.info.title) ? "fork" : "new" })
}

// submit starts a turn in the mode and with the model of the last one. Left
// out, both would fall back to the defaults.
async function submit({ session: id, text }) {
  const s = await session(id)
  if (s.facts.since || s.facts.undone || (report.role !== "server" && report.shown !== id)) return { held: true }
  const { agent = s.info.agent, model, system } = s.prompt ?? {}
  const { providerID, modelID, variant } = model ?? { ...s.info.model, modelID: s.info.model?.id }
  await ask("promptAsync", id, { agent, model: modelID && { providerID, modelID }, variant, system, parts: [{ type: "text", text }] })
  expectTurn(s)
  s.submitted = text
  return {}
}

async function takeMail(name) {
  const mail = JSON.parse(fs.readFileSync(spool(name), "utf8"))
  fs.unlinkSync(spool(name)) // fails if the sender has withdrawn it
  if (mail.started !== report.started || Date.now() > mail.expires) return
  write(`${name}.receipt`, await submit(mail).catch((error) => ({ error: String(error?.data?.message ?? error?.message ?? error) })))
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return error.code === "EPERM"
  }
}

async function readSpool() {
  if (!report.started) await hook("load")
  const names = fs.readdirSync(site.spool)
  if (!watcher || !names.includes(`${process.pid}.json`)) {
    saved = undefined
    watcher?.close()
    watcher = fs.watch(site.spool, (_, name) => /\.(mail|screen)/.test(name) && enqueue(readSpool)).on("error", () => {})
    watcher.unref()
  }
  if (names.includes(`${process.pid}.screen`)) await followScreen().catch(() => {})
  else report.shown = onScreen = undefined
  for (const name of names) {
    const pid = parseInt(name)
    if (pid === process.pid) name.endsWith(".mail") && (await takeMail(name))
    else if (pid > 0 && !isRunning(pid)) fs.rmSync(spool(name), { force: true })
  }
}

// mend does what no event prompts. A watch goes deaf when its folder is replaced.
async function mend() {
  for (const s of known.values()) if (s.starting && Date.now() - s.facts.since > START_LIMIT) await endTurn(s)
  if (fs.existsSync(site.spool)) await readSpool()
}

const hooks = {
  config: async ({ plugin }) => {
    if (Array.isArray(plugin)) report.plugins = plugin.map((entry) => String([entry].flat()[0])) // without their options
  },
  event: async ({ event }) => observe(event),
  "chat.params": async ({ sessionID, agent, model }) => {
    const s = known.get(sessionID)
    if (s?.id === sessionID && agent === s.prompt?.agent) s.window = model?.limit?.context
  },
  "shell.env": async ({ sessionID }, { env }) => {
    if (known.has(sessionID)) env[site.sessionVar] = known.get(sessionID).id
  },
  "tool.execute.after": async ({ tool, sessionID, args }) => {
    if (tool !== "read" || typeof args?.filePath !== "string") return
    const file = path.resolve(site.dir, args.filePath)
    const s = known.get(sessionID)
    if (s?.id === sessionID && file.includes(`/${site.readFolder}/`)) enqueue(() => hook("read", s, { path: file }))
  },
  "chat.message": async ({ sessionID }, output) => {
    let context = []
    const heard = enqueue(async () => (context = await prompted(sessionID, output)))
    await Promise.race([heard, new Promise((resolve) => setTimeout(resolve, site.patience).unref())])
    if (context.length === 0) return
    // Parts are ordered by id, so this one comes last.
    const id = `${output.parts.at(-1)?.id ?? "prt_"}z${randomBytes(3).toString("hex")}`
    output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", synthetic: true, text: context.splice(0).join("\n\n") })
  },
}

export default {
  id: site.id,
  // OpenCode calls this for each folder, and again whenever it reloads its settings.
  async server(input) {
    try {
      if (fs.realpathSync(input.directory) !== fs.realpathSync(site.dir)) return {}
    } catch {
      return {}
    }
    if (!client) setInterval(() => enqueue(mend), MEND_EVERY).unref()
    client = input.client
    for (const s of known.values()) enqueue(() => endTurn(s)) // a reload ends every turn
    enqueue(readSpool)
    return hooks
  },
}

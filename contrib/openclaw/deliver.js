// The deliver command: hands the message on standard input to the OpenClaw gateway on this
// machine. Errors quote neither the token's file nor the gateway's response.

import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs, parseEnv } from "node:util";

const TOKEN = "OPENCLAW_HOOK_TOKEN";
// Less than an agent's default timeout, so that a frozen gateway is named as the cause.
const TIMEOUT_S = 10;

const HINTS = {
  400: "if OpenClaw has several agents, name one with --agent",
  401: `hooks.token in openclaw.json must be the value of ${TOKEN}`,
  404: "set hooks.enabled in openclaw.json, and leave hooks.path at its default",
};

// OpenClaw accepts an event with one of these phrases, and then drops it as noise of its own.
// A no-break space reads the same to the model.
function spareFromFilter(message) {
  return message.replace(/heartbeat (?=poll|wake)|reason (?=periodic)/gi, (words) => words.replace(" ", "\u00a0"));
}

async function readToken(file) {
  const token = parseEnv(await readFile(file, "utf8"))[TOKEN];
  if (!/^[!-~]+$/.test(token ?? "")) throw new Error(`${file} has no usable ${TOKEN}\nhint: set it to ASCII with no spaces`);
  return token;
}

function post(port, token, body) {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const signal = AbortSignal.timeout(TIMEOUT_S * 1000);
    request({ host: "127.0.0.1", port, path: "/hooks/wake", method: "POST", headers, signal }, (response) => {
      resolve(response.statusCode);
      response.destroy();
    })
      .on("error", (error) => {
        const cause = signal.aborted ? `nothing within ${TIMEOUT_S} s` : error.code;
        reject(new Error(`OpenClaw does not answer on port ${port}: ${cause}`));
      })
      .end(JSON.stringify(body));
  });
}

try {
  const { values: flags } = parseArgs({
    options: {
      port: { type: "string", default: "18789" },
      agent: { type: "string" },
      dotenv: { type: "string", default: join(homedir(), ".openclaw", ".env") },
    },
  });
  const message = spareFromFilter(await text(process.stdin));
  const status = await post(flags.port, await readToken(flags.dotenv), { text: message, mode: "now", agentId: flags.agent });
  if (status !== 200) {
    throw new Error(`OpenClaw refused the message with status ${status}\nhint: ${HINTS[status] ?? "see `openclaw logs`"}`);
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

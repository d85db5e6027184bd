// The half of the plugin that runs in OpenCode's terminal interface. It tells
// the other half which session is on screen, and reports a quit.

import { spawnSync } from "node:child_process"
import fs from "node:fs"

const file = `${site.spool}/${process.pid}.screen`

// The route has no event of its own.
const LOOK_EVERY = 200

function watchRoute(api) {
  let written
  const timer = setInterval(() => {
    try {
      // Other routes, such as the diff viewer, lie on top of a session.
      const { name, params } = api.route.current
      const id = name === "session" ? params.sessionID : name === "home" ? "" : written
      if (id === undefined || (id === written && fs.existsSync(file))) return
      fs.writeFileSync(`${file}.new`, id, { mode: 0o600 })
      fs.renameSync(`${file}.new`, file)
      written = id
    } catch {}
  }, LOOK_EVERY)
  api.lifecycle.onDispose(() => {
    clearInterval(timer)
    fs.rmSync(file, { force: true })
  })
}

// OpenCode exits with 0 after a signal too, and that is no quit.
function watchExit() {
  let signalled = false
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM", "SIGQUIT"]) {
    if (process.listenerCount(signal) > 0) process.prependOnceListener(signal, () => (signalled = true))
  }
  process.once("exit", (status) => {
    if (signalled || status) return
    const input = JSON.stringify({ event: "quit", pid: process.pid })
    spawnSync(site.program, site.args, { input, stdio: ["pipe", "ignore", "ignore"], timeout: site.patience })
  })
}

export default {
  id: `${site.id}.screen`,
  async tui(api) {
    try {
      if (fs.realpathSync(process.cwd()) !== fs.realpathSync(site.dir)) return
      watchRoute(api)
      watchExit()
    } catch {}
  },
}

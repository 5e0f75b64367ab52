// Puts OpenCode's subagent calls to git mission's policy. All deciding is done by git mission.
import { execFile } from "node:child_process"

export const GitMission = async ({ client, directory }) => {
  const speakers = new Map()

  // What git mission prints. If it fails, the user is told and the call goes on as usual.
  const ask = (step, event) =>
    new Promise((resolve) => {
      const args = ["mission", "intercept", "opencode", step]
      const child = execFile("git", args, { cwd: directory }, (error, stdout, stderr) => {
        if (error) client.tui.showToast({ body: { message: stderr || error.message, variant: "warning" } })
        resolve(error ? "" : stdout.trim())
      })
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify(event))
    })

  const bringBack = async (id) => {
    const text = await ask("result", { session_id: id })
    // Without its agent, the message would move a read-only session to the default one.
    const body = { ...speakers.get(id), parts: [{ type: "text", text }] }
    if (text) await client.session.promptAsync({ path: { id }, body })
  }

  return {
    "chat.message": async ({ sessionID }, { message }) => {
      speakers.set(sessionID, { agent: message.agent, model: message.model })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "task") return
      const started = await ask("call", { session_id: sessionID, tool_input: args })
      if (!started) return
      bringBack(sessionID).catch(() => {})
      throw new Error(started) // the only way in which a plugin can keep the call from running
    },
  }
}

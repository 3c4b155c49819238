// Pi has no approvals of its own. This brings every call that could change something to the bridge.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";

const READERS = ["read", "grep", "find", "ls"];

const real = (path) => (existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path)));

// The file that Pi would really write, seen from the project.
function target(path, cwd) {
  const expanded = path.replace(/^@/, "").replace(/^~(?=$|\/)/, homedir());
  return relative(real(cwd), real(resolve(cwd, expanded)));
}

const printAs = (object, value) =>
  Object.defineProperty(object, "toJSON", { value: () => value, configurable: true });

export default (pi) => {
  pi.on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    if (READERS.includes(toolName)) return;
    const isEdit = toolName === "write" || toolName === "edit";
    const args = isEdit ? { ...input, path: target(input.path, ctx.cwd) } : input;
    const call = JSON.stringify({ toolName, toolCallId, args });
    // Without the signal, an abort would wait for the answer.
    const answer = await ctx.ui.input("untether:approval", call, { signal: ctx.signal });
    if (answer !== "allow") return { block: true, reason: answer || "Denied" };
  });

  // For a process that was started ahead of time. Pi's own command needs the file's path.
  pi.registerCommand("untether-resume", {
    handler: async (id, ctx) => {
      const folder = ctx.sessionManager.getSessionDir();
      const file = readdirSync(folder).find((name) => name.endsWith(`_${id}.jsonl`));
      if (file) await ctx.switchSession(join(folder, file));
    },
  });

  // Pi prints the whole message twice with every few letters, so a long one would fill the disk.
  pi.on("message_update", ({ message, assistantMessageEvent: update }) => {
    printAs(message, undefined);
    printAs(update, { type: update.type, delta: update.delta });
  });
};

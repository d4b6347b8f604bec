// Made by `hostgate setup`, and removed by `hostgate setup --undo`.
// Passes each of opencode's tool calls to `hostgate hook`. If that fails, the call goes on.
import { exec } from "node:child_process";

const command = "{command}";

function ask(event) {
  return new Promise((resolve) => {
    const child = exec(command, { cwd: "/", timeout: 15000 }, (error, output) => {
      try {
        resolve(JSON.parse(output));
      } catch {
        resolve({});
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export const Hostgate = async ({ directory }) => ({
  "tool.execute.before": async (call, { args }) => {
    const { deny } = await ask({ ...call, args, directory, event: "before" });
    if (deny) throw new Error(deny);
  },
  "tool.execute.after": async (call, result) => {
    const { tell } = await ask({ ...call, directory, event: "after" });
    if (!tell) return;
    // The result of a server's tool is a list of parts.
    if (Array.isArray(result.content)) result.content.push({ type: "text", text: tell });
    else result.output += `\n\n${tell}`;
  },
});

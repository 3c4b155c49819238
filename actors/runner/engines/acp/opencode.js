// Runs inside `opencode acp`, and speaks to the bridge on the same stdin and stdout as ACP does.
import { createInterface } from "node:readline";

const mode = process.env.UNTETHER_MODE;
const KINDS = { bash: "execute", edit: "edit", webfetch: "fetch", read: "read" };
const OPTIONS = [
  { optionId: "once", kind: "allow_once", name: "Allow" },
  { optionId: "reject", kind: "reject_once", name: "Reject" },
];

const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const tell = (news, params = {}) => send({ method: `untether/${news}`, params });
const asRules = (rules) => (typeof rules === "string" ? { "*": rules } : (rules ?? {}));

// What the user denies stays denied, and in `edit` mode the commands they named stay allowed.
// The last rule that matches wins.
function tightened(permission, tools, inherited = {}) {
  const all = { ...asRules(permission) };
  for (const tool of tools) {
    const own = { ...asRules(inherited[tool]), ...asRules(all["*"]), ...asRules(all[tool]) };
    const rules = { "*": "ask", ...own };
    for (const [pattern, action] of Object.entries(rules)) {
      if (action === "allow" && (mode !== "edit" || pattern === "*")) rules[pattern] = "ask";
    }
    delete all[tool];
    // It takes no patterns for this one, and with an invalid config it silently picks another model.
    all[tool] = tool === "webfetch" ? rules["*"] : rules;
  }
  for (const [name, rules] of Object.entries(all)) {
    if (rules === "deny" && name !== "*") {
      delete all[name];
      all[name] = rules; // such as one tool of an MCP server, which must follow that server's rule
    }
  }
  return all;
}

// A subagent's request never reaches ACP, so it is sent from here in the same form.
const waiting = new Map();
let replies;
function ask({ id, sessionID, permission, patterns, metadata }) {
  // Not before it is needed, or it would take the first lines away from ACP.
  replies ??= createInterface({ input: process.stdin }).on("line", (line) => {
    const [, key] = line.match(/^\{"jsonrpc":"2.0","id":"(per_\w+)"/) ?? [];
    waiting.get(key)?.(JSON.parse(line).result?.outcome.optionId ?? "reject");
    waiting.delete(key);
  });
  const toolCall = {
    toolCallId: id,
    kind: KINDS[permission] ?? "other",
    title: permission in KINDS ? patterns.join("\n") : permission,
    rawInput: permission in KINDS ? metadata : { patterns, ...metadata },
    locations: permission === "edit" ? filesOf(metadata).map((path) => ({ path })) : [],
  };
  const params = { sessionId: sessionID, toolCall, options: OPTIONS };
  send({ id, method: "session/request_permission", params });
  return new Promise((resolve) => waiting.set(id, resolve));
}

const filesOf = ({ files, filepath }) =>
  files?.flatMap((file) => [file.filePath, file.movePath].filter(Boolean)) ?? [filepath];

// OpenCode sets much up on first use. These reads have it do so before there is a prompt.
async function prepare(client) {
  const { data } = await client.command.list();
  tell("prepared", { availableCommands: data.map(({ name, description }) => ({ name, description })) });
  await client.config.providers();
  await client.app.agents();
  // This starts the services that the system prompt needs, which stop after an hour without use.
  const touch = () => client.file.list({ query: { path: "." } }).catch(() => {});
  setInterval(touch, 30 * 60_000).unref();
  await touch();
}

export const Untether = async ({ client, serverUrl }) => ({
  async config(config) {
    config.experimental = { continue_loop_on_deny: true, ...config.experimental };
    if (mode !== "full") {
      const servers = Object.keys(config.mcp ?? {}).map((name) => `${name.replace(/[^\w-]/g, "_")}_*`);
      const tools = ["bash", "edit", "webfetch", ...servers];
      config.permission = tightened(config.permission, tools);
      for (const agent of Object.values(config.agent ?? {})) {
        if (agent.permission) agent.permission = tightened(agent.permission, tools, config.permission);
      }
    }
    tell("loaded", { prepares: true });
    // The plugin is also loaded once before the server is up, for an instance that runs no session.
    if (serverUrl?.hostname === "127.0.0.1") prepare(client).catch(() => {});
  },

  async "shell.env"(_input, output) {
    output.env.OPENCODE_SERVER_PASSWORD = "";
  },

  async event({ event: { type, properties: news } }) {
    if (type === "message.part.updated" && news.part.type === "step-finish") {
      const { cost, tokens: { input, output, reasoning, cache } } = news.part;
      const read = input + cache.read + cache.write;
      tell("step", { cost, input_tokens: read, output_tokens: output + reasoning, cached_tokens: cache.read });
    } else if (type === "session.status" && news.status.type === "retry") {
      const { attempt, message, next } = news.status;
      tell("retry", { attempt, error: message, delay: Math.max(0, next - Date.now()) / 1000 });
    } else if (type === "session.error" && news.error?.data?.statusCode) {
      tell("failed", { status: news.error.data.statusCode });
    } else if (type === "session.compacted") {
      tell("compacted");
    } else if (type === "permission.asked") {
      const path = { id: news.sessionID, permissionID: news.id };
      if ((await client.session.get({ path })).data.parentID) {
        await client.postSessionIdPermissionsPermissionId({ path, body: { response: await ask(news) } });
      }
    }
  },
});

// Makes values, calls an adapter with them and describes what came back. docs/drivers.md has the protocol.

import { Buffer } from "node:buffer";
import fs from "node:fs";
import process from "node:process";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import vm from "node:vm";
import { describe, typeOf } from "./describe.mjs";

/** @typedef {Record<string, any>} Json */

/** @type {Json} */
let adapter = {};
let awaited = false;
/** @type {unknown[]} What was thrown where no call could catch it. */
const strays = [];

/** @param {unknown} text @returns {string} */
const encodable = (text) => Buffer.from(String(text).slice(0, 2000)).toString();

/** On one line, and with no stack. @param {unknown} value @returns {string} */
function shown(value) {
  try {
    const text = inspect(value, { depth: 4, breakLength: Infinity, compact: true });
    return text.replace(/\n\s+at .*/g, "").replace(/\n\s*/g, " ");
  } catch {
    return `a broken ${typeOf(value)}`;
  }
}

/** @param {any} error @returns {string} */
const messageOf = (error) => encodable(typeof error?.message === "string" ? error.message : shown(error));

/** @param {any} data @returns {string[]} */
function textsIn(data) {
  if (data instanceof Uint8Array) return [Buffer.from(data).toString()];
  if (Array.isArray(data) && data.some((part) => part instanceof Uint8Array)) return data.flatMap(textsIn);
  try {
    return [typeof data === "string" ? data : JSON.stringify(data)];
  } catch {
    return [shown(data)];
  }
}

/**
 * Keeps the result as `outcome[key]`, since returning it would look for a `then` in it.
 * @param {Json} outcome @param {string} key @param {string} name @param {unknown} argument
 */
async function call(outcome, key, name, argument) {
  try {
    const result = adapter[name](argument);
    awaited ||= typeof result?.then === "function";
    outcome[key] = awaited ? await result : result;
  } catch (error) {
    outcome.raised = [name, typeOf(error), messageOf(error)];
  }
}

/** @param {Json} request @returns {Promise<Json>} */
async function write({ steps, value: source, judged, do: verb }) {
  /** @type {Json} */
  const outcome = {};
  try {
    outcome.value = new Function(`${steps.join(";\n")};\nreturn ${source};`)();
  } catch (error) {
    return { unmade: `${typeOf(error)}: ${messageOf(error)}` };
  }
  if (judged) outcome.sent = describe(outcome.value);
  await call(outcome, "data", verb === "copy" ? "copy" : "encode", outcome.value);
  const after = judged && !outcome.raised && describe(outcome.value).json;
  if (after && after !== outcome.sent.json) outcome.after = JSON.parse(after);
  return outcome;
}

/** @param {Json} request @param {Json} outcome */
async function read({ do: verb, cut }, outcome) {
  const { data } = outcome;
  if (outcome.raised || outcome.unmade) return;
  if (verb === "copy") Object.assign(outcome, { back: data, source: outcome.sent?.numbers });
  else if (verb !== "cut") await call(outcome, "back", "decode", data);
  else if (typeof data === "string" || data instanceof Uint8Array) {
    await call(outcome, "back", "decode", data.slice(0, -cut));
  } else outcome.unmade = "the data is not text or bytes";
}

/** @param {Json} outcome @param {boolean} shows @returns {Json} */
function tell({ unmade, raised, after, sent, value, data, back, source }, shows) {
  /** @type {Json} */
  const told = { unmade, raised, after };
  if (sent && !raised && !unmade) {
    const { json } = describe(back, source);
    if (json !== sent.json) told.back = JSON.parse(json);
    if (shows) {
      told.shown = encodable(shown(after ? value : back));
      told.data = textsIn(data).map(encodable);
    }
  }
  if (told.back || after) told.sent = JSON.parse(sent.json);
  return told;
}

/** @param {{define?: string[], calls: Json[], show?: boolean}} request @returns {Promise<Json>} */
async function run({ define = [], calls, show = false }) {
  for (const definition of define) vm.runInThisContext(definition);
  /** @type {Json[]} */
  const outcomes = [];
  const trip = async (/** @type {Json} */ request, /** @type {number} */ index) => {
    outcomes[index] = await write(request);
    if (request.do !== "late") await read(request, outcomes[index]);
    if (request.do !== "anew") return;
    const [earlier, given] = [outcomes[index - 1].back, outcomes[index].value].map(
      (it) => describe(it).numbers,
    );
    outcomes[index].source = new Map([...earlier].filter(([object]) => !given.has(object)));
  };
  if (calls[0].do === "overlap") await Promise.all(calls.map(trip));
  else for (const [index, request] of calls.entries()) await trip(request, index);
  for (const [index, request] of calls.entries())
    if (request.do === "late") await read(request, outcomes[index]);
  // Lets what the calls left behind fail now, and not during the next request.
  await setImmediate();
  if (strays.length > 0)
    return { error: `uncaught ${typeOf(strays[0])}: ${messageOf(strays[0])}`, cause: "crash" };
  return {
    calls: outcomes.map((outcome) => tell(outcome, show)),
    awaited,
  };
}

/** @param {Json} request @returns {Promise<Json>} */
async function open({ adapter: path }) {
  let frame = path.endsWith(".mjs") ? "module" : "any";
  try {
    adapter = await import(pathToFileURL(path).href);
  } catch (error) {
    // Only Node's own report of a syntax error says where it is.
    process.removeAllListeners("uncaughtException");
    throw error;
  }
  if (adapter.default?.encode) [adapter, frame] = [adapter.default, "any"];
  const functions = ["encode", "decode", "copy"].filter((name) => typeof adapter[name] === "function");
  const examples = adapter.examples ?? [];
  Object.assign(globalThis, { examples });
  return { functions, frame, examples: JSON.parse(describe(examples).json) };
}

/** @param {Json} reply */
function say(reply) {
  const line = Buffer.from(`${JSON.stringify(reply)}\n`);
  for (let written = 0; written < line.length; ) written += fs.writeSync(4, line, written);
}

/** Blocks, so that waiting for a request keeps nothing on the event loop. @returns {Generator<string>} */
function* requests() {
  const [chunk, decoder] = [Buffer.alloc(1 << 16), new TextDecoder()];
  let rest = "";
  for (let length = fs.readSync(3, chunk); length > 0; length = fs.readSync(3, chunk)) {
    const lines = decoder.decode(chunk.subarray(0, length), { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

process.on("uncaughtException", (error) => strays.push(error));
process.once("beforeExit", () =>
  say({ error: "a promise was left that nothing can settle", cause: "timeout" }),
);
say({ protocol: 1, about: `Node ${process.versions.node}` });
for (const line of requests()) {
  const request = JSON.parse(line);
  say(
    await (request.op === "open" ? open(request) : run(request).catch((error) => ({ error: shown(error) }))),
  );
}
process.exit();

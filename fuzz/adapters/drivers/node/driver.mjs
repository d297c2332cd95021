// Makes values, calls an adapter with them and describes what came back. docs/drivers.md has the protocol.

import { Buffer } from "node:buffer";
import fs from "node:fs";
import process from "node:process";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { inspect, types } from "node:util";
import vm from "node:vm";

/** @typedef {Record<string, any>} Json */

/**
 * What else tells two values of a type apart. A finding's script compares these very expressions.
 * @type {[(value: any) => boolean, Record<string, string>][]}
 */
const ASPECTS = [
  [Array.isArray, { holes: "<it>.findIndex((_, index, all) => !(index in all))" }],
  [types.isDate, { "": "<it>.getTime()" }],
  [types.isRegExp, { source: "<it>.source", flags: "<it>.flags" }],
  [types.isBoxedPrimitive, { "": "<it>.valueOf()" }],
  [types.isTypedArray, { "": "[...<it>]" }],
  [types.isDataView, { "": "[...new Uint8Array(<it>.buffer, <it>.byteOffset, <it>.byteLength)]" }],
  [types.isAnyArrayBuffer, { "": "[...new Uint8Array(<it>)]" }],
  [(value) => value instanceof Error, { name: "<it>.name", message: "<it>.message" }],
  [(value) => value instanceof URL || value instanceof URLSearchParams, { "": "String(<it>)" }],
  [(value) => value[Symbol.toStringTag]?.startsWith?.("Temporal."), { "": "String(<it>)" }],
];

/** @type {Map<string, Function>} */
const readers = new Map();
/** @type {Json} */
let adapter = {};
let awaited = false;
/** @type {unknown[]} What was thrown where no call could catch it. */
const strays = [];

/** @param {any} value @returns {string} */
function typeOf(value) {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  return String(Object.getPrototypeOf(value)?.constructor?.name ?? "null-prototype object");
}

/** @param {any} value @returns {string} */
function literal(value) {
  if (Array.isArray(value)) return (value.includes(0) ? value.map(literal) : value).join();
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "symbol") return `Symbol.for(${JSON.stringify(value.description)})`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** @param {unknown} value @param {string} expression @returns {string} */
function aspect(value, expression) {
  const read = readers.get(expression) ?? new Function("it", `return ${expression.replaceAll("<it>", "it")}`);
  readers.set(expression, read);
  try {
    return literal(read(value));
  } catch (error) {
    return `throws ${typeOf(error)}`;
  }
}

/** @param {any} value @returns {(string | symbol)[]} */
function fieldsOf(value) {
  if (ArrayBuffer.isView(value) || types.isStringObject(value)) return [];
  const isShared = (/** @type {symbol} */ key) => Symbol.keyFor(key)?.startsWith("nodejs.") === false;
  const keys = [...Object.keys(value), ...Object.getOwnPropertySymbols(value).filter(isShared)];
  // Indexes come first.
  if (Array.isArray(value)) return keys.slice(keys.findLastIndex((key) => /^(0|[1-9]\d*)$/.test(String(key))) + 1);
  if (!(value instanceof Error)) return keys;
  const standard = ["name", "message", "stack", "cause", "errors"];
  const held = ["cause", "errors"].filter((key) => /** @type {Json} */ (value)[key] !== undefined);
  return [...held, ...keys.filter((key) => !standard.includes(String(key)))];
}

/** Stands for the buffer under a view, of which only the identity counts: a view says nothing of its other bytes. */
class Memory {}
/** @type {WeakMap<object, Memory>} */
const memories = new WeakMap();

/** @param {any} value @param {(value: unknown) => string | number} part @returns {Json} */
function node(value, part) {
  if (value instanceof Memory) return { type: "buffer", identity: "borrowed" };
  if (typeof value === "function") return { type: "function" };
  /** @type {Json} */
  const described = { type: typeOf(value), identity: "own", unordered: value instanceof Error };
  // A few bytes can claim a length of billions.
  if (Array.isArray(value)) described.items = Array.from({ length: Math.min(value.length, 2 ** 20) }, (_, at) => part(value[at]));
  else if (types.isSet(value)) described.members = Array.from(value, part);
  else if (types.isMap(value)) described.entries = [...value].flatMap((entry) => entry.map(part));
  described.fields = fieldsOf(value).flatMap((key) => [part(key), part(value[key])]);
  // Small Buffers share a pool by chance.
  if (ArrayBuffer.isView(value) && !Buffer.isBuffer(value)) {
    memories.set(value.buffer, memories.get(value.buffer) ?? new Memory());
    described.fields = [part("buffer"), part(memories.get(value.buffer))];
  }
  const aspects = Object.entries(ASPECTS.find(([applies]) => applies(value))?.[1] ?? {});
  described.aspects = aspects.map(([name, how]) => [name, how, aspect(value, how)]);
  return described;
}

/**
 * @param {unknown} root
 * @param {Map<unknown, number>} [source] The objects that a copy must not hold.
 * @returns {{json: string, numbers: Map<unknown, number>}}
 */
function describe(root, source) {
  /** @type {Map<unknown, number>} */
  const numbers = new Map();
  const part = (/** @type {unknown} */ value) => {
    if (Object(value) !== value) return `${typeOf(value)} ${literal(value)}`;
    if (!numbers.has(value)) numbers.set(value, numbers.size + 1);
    return numbers.get(value) ?? 0;
  };
  /** @type {unknown[]} */
  const nodes = [part(root)];
  for (const value of numbers.keys()) {
    try {
      const described = node(value, part);
      nodes.push(source?.has(value) && described.identity ? { ...described, aliased: true } : described);
    } catch {
      nodes.push({ type: typeOf(value) });
    }
  }
  return { json: JSON.stringify(nodes), numbers };
}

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
  if (verb === "copy") outcome.back = data;
  else if (verb !== "cut") await call(outcome, "back", "decode", data);
  else if (typeof data === "string" || data instanceof Uint8Array) {
    await call(outcome, "back", "decode", data.slice(0, -cut));
  } else outcome.unmade = "the data is not text or bytes";
}

/** @param {Json} outcome @param {boolean} isCopy @param {boolean} shows @returns {Json} */
function tell({ unmade, raised, after, sent, value, data, back }, isCopy, shows) {
  /** @type {Json} */
  const told = { unmade, raised, after };
  if (sent && !raised && !unmade) {
    const { json } = describe(back, isCopy ? sent.numbers : undefined);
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
  for (const request of calls) {
    const outcome = await write(request);
    outcomes.push(outcome);
    if (request.do !== "late") await read(request, outcome);
  }
  for (const [index, request] of calls.entries()) if (request.do === "late") await read(request, outcomes[index]);
  // Lets what the calls left behind fail now, and not during the next request.
  await setImmediate();
  if (strays.length > 0) return { error: `uncaught ${typeOf(strays[0])}: ${messageOf(strays[0])}`, cause: "crash" };
  return { calls: outcomes.map((outcome, index) => tell(outcome, calls[index].do === "copy", show)), awaited };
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
  for (let length; (length = fs.readSync(3, chunk)) > 0; ) {
    const lines = decoder.decode(chunk.subarray(0, length), { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

process.on("uncaughtException", (error) => strays.push(error));
process.once("beforeExit", () => say({ error: "a promise was left that nothing can settle", cause: "timeout" }));
say({ protocol: 1, about: `Node ${process.versions.node}` });
for (const line of requests()) {
  const request = JSON.parse(line);
  say(await (request.op === "open" ? open(request) : run(request).catch((error) => ({ error: shown(error) }))));
}
process.exit();

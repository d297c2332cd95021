// A value as a flat list of nodes. docs/drivers.md has the notation.

import { Buffer } from "node:buffer";
import { types } from "node:util";

/** @typedef {Record<string, any>} Json */

/**
 * What else tells two values of a type apart. A finding's script compares these very expressions.
 * @type {[(value: any) => boolean, Record<string, string>][]}
 */
const ASPECTS = [
  [Array.isArray, { "first hole": "<it>.findIndex((_, index, all) => !(index in all))" }],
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

/** @param {any} value @returns {string} */
export function typeOf(value) {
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
  if (Array.isArray(value))
    return keys.slice(keys.findLastIndex((key) => /^(0|[1-9]\d*)$/.test(String(key))) + 1);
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
  if (Array.isArray(value))
    described.items = Array.from({ length: Math.min(value.length, 2 ** 20) }, (_, at) => part(value[at]));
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
export function describe(root, source) {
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

// Gives back what it was given, but for the faults in FAULTS. With `refuse` there, it throws in their place.

import fs from "node:fs";
import process from "node:process";

const faults = process.env.FAULTS.split(",");

function isOn(fault) {
  if (faults.includes(fault) && faults.includes("refuse")) throw new Error(fault);
  return faults.includes(fault);
}

const is = (value, type) => value?.constructor === type;

function spoiled(value) {
  if (typeof value === "bigint" && value < -(2n ** 64n) && isOn("bigint")) return -value;
  if (is(value, Int16Array) && value.byteOffset > 0 && isOn("view")) return new Int16Array(value.buffer);
  if (is(value, Array) && value.length === 2 && !(0 in value) && typeof value[1] === "string" && isOn("hole"))
    return [...value];
  if (is(value, Set) && value.size === 3 && ["b", "cc", "a"].every((it) => value.has(it)) && isOn("order")) {
    return new Set([...value].reverse());
  }
  if (is(value, URL) && isOn("marker")) return { $link: value.href };
  if (
    is(value, Array) &&
    value.length === 2 &&
    value.every((it) => is(it, RegExp)) &&
    value[0] !== value[1]
  ) {
    if (String(value[0]) === String(value[1]) && isOn("merge")) return [value[0], value[0]];
  }
  return value;
}

export async function encode(value) {
  console.log('{"calls": []}');
  fs.writeSync(1, '{"half a line');
  return [spoiled(value)];
}

export async function decode([value]) {
  return faults.includes("marker") &&
    is(value, Object) &&
    URL.canParse(typeof value.$link === "string" ? value.$link : "")
    ? new URL(value.$link)
    : value;
}

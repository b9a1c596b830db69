// The ways to read a packet's bytes. The buses know no types, so the reader picks one.

import { counted, range } from "./basics.js";

/** JavaScript's own text is the shortest that reads back as the same double, but drops a sign. */
const doubleText = (value) => (Object.is(value, -0) ? "-0" : `${value}`);

function floatText(value) {
  const candidates = range(9).map((digits) => Number(value.toPrecision(digits + 1)));
  return doubleText((value && candidates.find((each) => Math.fround(each) === value)) || value);
}

const numbers =
  (Type, textOf = String) =>
  (bytes) => {
    const spareBytes = bytes.length % Type.BYTES_PER_ELEMENT;
    const values = Array.from(new Type(bytes.slice(0, bytes.length - spareBytes).buffer), textOf);
    return spareBytes ? [...values, `${counted(spareBytes, "byte")} left over`] : values;
  };

function text(bytes) {
  const decoded = new TextDecoder().decode(bytes).replace(/\0+$/, "");
  return [JSON.stringify(decoded)];
}

/** Each gives a list of texts. Numbers are little-endian, as on the chip. */
export const READINGS = {
  uint8: numbers(Uint8Array),
  text,
  int16: numbers(Int16Array),
  int32: numbers(Int32Array),
  int64: numbers(BigInt64Array),
  uint64: numbers(BigUint64Array),
  float32: numbers(Float32Array, floatText),
  float64: numbers(Float64Array, doubleText),
};
export const PLAIN_READING = "uint8";

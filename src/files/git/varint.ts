/** Decodes the variable-length integer of packs, indexes and reftables, where each continuation byte adds 1. */
export function readVarint(bytes: Buffer, offset: number): { value: number; end: number } {
  let [value, end] = [-1, offset];
  for (let byte = 0x80; byte & 0x80; value = (value + 1) * 128 + (byte & 0x7f)) byte = bytes[end++] ?? 0;
  return { value, end };
}

// Keys that work on any keyboard layout.

/** The letter that was typed if it is a Latin one, and otherwise the one that an English keyboard has there. */
export function keyOf({ key = "", code = "" }) {
  if (/^[a-z0-9]$/i.test(key)) return key.toLowerCase();
  if (/^Digit\d$/.test(code)) return code.at(-1);
  const isOtherScript = key === "Process" || /^[^\x00-\x7f]+$/.test(key);
  return isOtherScript && /^Key[A-Z]$/.test(code) ? code.at(-1).toLowerCase() : key;
}

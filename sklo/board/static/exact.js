// @ts-check
// JSON whose large integers keep every digit. A JavaScript number would make 9007199254740993 end in 2.

/** @type {{ rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean }} */
const raw = /** @type {object} */ (JSON);

/** @param {string} text */
export function parse(text) {
  return /[:,[]\s*-?\d{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function keepDigits(_key, value, context) {
  const written = context?.source ?? "";
  return raw.rawJSON && /^-?\d+$/.test(written) && !Number.isSafeInteger(value) ? raw.rawJSON(written) : value;
}

/** @param {unknown} value */
export function asText(value) {
  return raw.isRawJSON?.(value) ? JSON.stringify(value) : String(value);
}

// Numbers as an operator reads them, and as one types them.

export const NONE = "–";

/** To that many significant digits, but never with fewer than its whole part has. */
export function number(value, digits = 4) {
  if (value == null) return NONE;
  const rounded = Math.abs(value) >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits);
  return String(Number(rounded));
}

export const signed = (value, digits = 3) => (value > 0 ? "+" : "") + number(value, digits);
export const percent = (share) => (share == null ? NONE : `${Math.round(100 * share)}%`);
export const withUnit = (text, unit) => (unit && text !== NONE ? `${text} ${unit}` : text);
export const labValue = (value) => number(value, 7);

/** A value to the digits that its interval supports: two significant ones of half its width. */
export function estimate(value, { lower, upper }) {
  return toDigitsOf(value, (upper - lower) / 2);
}

/** With as many decimals as give `size` two significant digits. */
export function toDigitsOf(value, size) {
  if (value == null || !(size > 0)) return number(value);
  const decimals = clamp(1 - Math.floor(Math.log10(size)), 0, 12);
  // Rounding first keeps a minus sign off a value that shows as zero.
  return Number(value.toFixed(decimals)).toFixed(decimals);
}

export function interval(band) {
  if (band.lower == null) return NONE;
  return `${estimate(band.lower, band)} to ${estimate(band.upper, band)}`;
}

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** Takes a decimal point or a decimal comma. */
export function typedNumber(text) {
  const typed = text.trim();
  const withPoint = typed.replace(",", ".");
  const mayBeThousands = /^[+-]?[1-9]\d{0,2},\d{3}$/.test(typed);
  if (mayBeThousands)
    throw new Error(`${typed} can be read in two ways; write ${withPoint} or ${typed.replace(",", "")}`);
  const isNumber = /^[-+\d.e]+$/i.test(withPoint) && Number.isFinite(Number(withPoint));
  if (!isNumber) throw new Error(`"${typed}" is not a number; write digits only, such as 48.5`);
  return Number(withPoint);
}

// How numbers are written.

export const amount = (value, digits = 2) =>
  value.toLocaleString("en", { maximumFractionDigits: digits, signDisplay: "negative" });

export const signed = (value, digits = 2) =>
  value
    .toLocaleString("en", { maximumFractionDigits: digits, signDisplay: "exceptZero" })
    .replace("-", "−");

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

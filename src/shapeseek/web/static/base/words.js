// Numbers and facts as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1);
export const percent = (share) => `${Math.floor(100 * share)}%`;
export const whereIs = (item) => [item.path, item.member].filter(Boolean).join(" › ");
export const lastName = (path) => path.split(/[/\\]/).filter(Boolean).at(-1) ?? path;
export const fileName = (item) => lastName(item.member || item.path || item.id);
export const day = (time) => time && new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });
export const moment = (time) => time && new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const rounded = (value, digits = 4) => value.toLocaleString("en", { maximumSignificantDigits: digits });
export const millimetres = (length, digits) => `${rounded(length, digits)} mm`;

export function fileSize(size) {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 3);
  return power ? `${rounded(size / 1000 ** power, 3)} ${["", "kB", "MB", "GB"][power]}` : count(size, "byte");
}

export function clock(seconds: number | null | undefined): string {
  const whole = Math.floor(seconds ?? 0);
  const minutes = Math.floor(whole / 60);
  const two = (number: number) => String(number).padStart(2, "0");
  return `${minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
}

export const counted = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const baseName = (path: string) => path.split(/[\\/]/).pop() ?? path;
export const titleOf = (file: { path: string; metadata: Record<string, string> }) =>
  file.metadata.title || baseName(file.path);
export const placeName = (at: number | null, page: number | null) =>
  at !== null ? clock(at) : page ? `Page ${page}` : "Open";

export const languageTag = (code: string | null | undefined) =>
  code && /^[a-z]{2,3}$/.test(code) && code !== "und" ? code : undefined;

const languages = new Intl.DisplayNames(["en"], { type: "language" });
export const languageName = (code: string) => (languageTag(code) && languages.of(code)) || "Unknown language";

export const letters = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// The page's address holds all that a bookmark needs. Its entry in the history also holds how far it was scrolled.

import { signal } from "@preact/signals";

const LIST = ["view", "q", "like", "heard", "tag", "state", "filter", "relation", "weak", "k"] as const;
const SCOPE = ["folder", "language", "kind"] as const;
const FILE = ["file", "name", "t", "end", "passage", "page", "note"] as const;

type Key = (typeof LIST)[number] | (typeof SCOPE)[number] | (typeof FILE)[number];
export type Address = Partial<Record<Key, string>> & { where: string[]; without: string[] };
export type Values = Record<string, string | number | boolean | string[] | null | undefined>;

export function parameters(values: Values): URLSearchParams {
  const pairs = Object.entries(values).flatMap(([name, given]) => [given].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "") as string[][]);
}

function read(): Address {
  const given = new URLSearchParams(location.search);
  return { ...Object.fromEntries(given), where: given.getAll("where"), without: given.getAll("without") };
}

export const address = signal(read());
/** Counts the moves through the history by Back and Forward. */
export const returns = signal(0);

const pick = (keys: readonly Key[]) => Object.fromEntries(keys.map((key) => [key, address.value[key]]));

export function scope() {
  const { folder, language, kind, where } = address.value;
  return { folder, language, kind, where };
}
/** The parts of the address that the list, and the open file, are drawn from. */
export const listPart = (): Values => ({ ...pick(LIST), ...scope(), without: address.value.without });
export const filePart = (): Values => pick(FILE);

/** Whether a list and a file fit side by side. */
export const wide = matchMedia("(min-width: 68rem)");
/** The open file, if it can stay open beside another list. */
export const fileBeside = (): Values => (wide.matches ? pick(["file", "name"]) : {});

export const link = (values: Values) => `?${parameters(values)}`;
/** To a file, with the list that is open kept beside it. */
export const beside = (place: Values) => link({ ...(address.value.view === "files" ? {} : listPart()), ...place });

export function go(target: Values | string, how: "push" | "replace" = "push"): void {
  const { href } = new URL(typeof target === "string" ? target : link(target), location.href);
  const isSame = href === location.href;
  const before = link(filePart());
  dispatchEvent(new Event("leaving"));
  const { state } = history;
  history[isSame || how === "replace" ? "replaceState" : "pushState"](how === "replace" ? state : {}, "", href);
  address.value = read();
  // Only the list has changed, so the open file stays where it is.
  if (!isSame && link(filePart()) === before) remember("arrived", state?.arrived);
}

export const remembered = <T>(name: string): T | undefined => history.state?.[name];
export const remember = (name: string, value: unknown) => history.replaceState({ ...history.state, [name]: value }, "");

addEventListener("popstate", () => {
  address.value = read();
  returns.value++;
});

addEventListener("click", (event) => {
  const anchor = (event.target as Element).closest("a[href^='?']");
  if (anchor && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(anchor.getAttribute("href") ?? "");
  }
});

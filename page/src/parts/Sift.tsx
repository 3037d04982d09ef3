// A box that narrows a list as one types. Its text is kept in the address.

import { address, go } from "../address";

export function Sift({ label }: { label: string }) {
  return (
    <input
      type="search"
      dir="auto"
      aria-label={label}
      placeholder="Filter"
      value={address.value.filter ?? ""}
      onInput={(event) => go({ ...address.value, filter: event.currentTarget.value }, "replace")}
    />
  );
}

const folded = (text: string) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");

export function sifted<T>(items: T[], filter: string | undefined, textsOf: (item: T) => (string | null)[]): T[] {
  const words = folded(filter ?? "")
    .split(/\s+/)
    .filter(Boolean);
  if (!words.length) return items;
  return items.filter((item) => {
    const text = folded(textsOf(item).join(" "));
    return words.every((word) => text.includes(word));
  });
}

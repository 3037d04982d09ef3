// One line of news for the whole page.

import { signal } from "@preact/signals";

type Offer = { label: string; take: () => unknown };

export const notice = signal<{ text: string; isBad?: boolean; offer?: Offer } | undefined>(undefined);

export const sentence = (text: string) =>
  /^[a-z]+ /.test(text) && !text.startsWith("raadi") ? text.charAt(0).toUpperCase() + text.slice(1) : text;

export function notify(text: string, offer?: Offer): void {
  notice.value = { text, offer };
}

export function report(error: unknown): void {
  notice.value = { text: sentence(error instanceof Error ? error.message : String(error)), isBad: true };
}

export async function copy(text: string, done: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    notify(done);
  } catch {
    report("This browser lets the page copy nothing. Select the text, and copy it yourself.");
  }
}

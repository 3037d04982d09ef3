// What is known of the archive as a whole, and which views are out of date.

import { signal } from "@preact/signals";
import { answer, api, type Status } from "./api";
import { report } from "./notice";

export const status = signal<Status | undefined>(undefined);

/** Each counts up when what it names may have changed. */
export const versions = { lists: signal(0), texts: signal(0), notes: signal(0) };

let requests = 0;

export async function refreshStatus(): Promise<void> {
  const request = ++requests;
  const latest = await answer(api.GET("/api/status"));
  if (request === requests) status.value = latest;
}

export function changed(...kinds: (keyof typeof versions)[]): void {
  for (const kind of kinds) versions[kind].value++;
  refreshStatus().catch(report);
}

/** Without the folders that all files share, so that namesakes can be told apart. */
export function shortPath(path: string): string {
  const { archive, common_folder } = status.value ?? {};
  const base = [archive, common_folder].find(
    (own) => own && path.startsWith(own) && /[\\/]/.test(path[own.length] ?? ""),
  );
  return base ? path.slice(base.length + 1) : path;
}

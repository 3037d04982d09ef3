// The server's API, typed from its OpenAPI description.

import createClient from "openapi-fetch";
import { parameters, type Values } from "./address";
import type { components, paths } from "./schema";

export type Schema = components["schemas"];
export type Hit = Schema["HitShape"];
export type Note = Schema["NoteShape"];
export type Segment = Schema["SegmentShape"];
export type Status = Schema["Status"];

export const api = createClient<paths>({ baseUrl: new URL(".", location.href).href });

export class Failure extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const NO_ANSWER = "raadi does not answer. Is `raadi serve` still running?";

export async function answer<T>(
  request: Promise<{ data?: T; error?: Schema["Failure"]; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new Failure(NO_ANSWER, 0);
  });
  if (!response.ok) throw new Failure(error?.detail ?? `The server failed (${response.status}).`, response.status);
  return data as T;
}

export const ofFile = (file: string) => ({ path: { file } });

/** For what the browser fetches by itself, such as sound. */
export const url = (path: string, values: Values = {}) => `api/${path}?${parameters(values)}`;

/** A failure is thrown with its cause, where a link would save it as the file. */
export async function download(address: string): Promise<void> {
  const response = await fetch(address).catch(() => {
    throw new Failure(NO_ANSWER, 0);
  });
  if (!response.ok) throw new Failure((await response.json()).detail, response.status);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("content-disposition")?.split("''")[1] ?? "");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// The hits of the open search within one file.

import { address } from "../address";
import { answer, api, type Hit } from "../api";
import { versions } from "../archive";
import { letters } from "../format";
import { useResource } from "../parts/resource";
import type { Match } from "./desk";

export function useHitsIn(path: string | undefined, name: string | undefined): Hit[] | undefined {
  const { q, view } = address.value;
  const isTerm = view === "find" || view === "replace";
  const { data, error } = useResource([path, q, isTerm, versions.lists.value], async (signal) => {
    if (!path) return undefined;
    if (!q) return [];
    const query = { q, folder: path, k: isTerm ? 1000 : 100 };
    const { hits } = await answer(api.GET(isTerm ? "/api/find" : "/api/search", { params: { query }, signal }));
    return hits.filter((hit) => !name || hit.id === name);
  });
  return error ? NONE : data;
}

const NONE: Hit[] = [];

export function matchesOf(hits: Hit[]): Match[] {
  return hits.flatMap(({ at, start, end, tier, marks, text }) => {
    const marked = marks.flatMap(([from, to]) => [...text].slice(from, to).join("").split(/\s+/));
    return at === null ? [] : [{ at, start: start ?? 0, end: end ?? 0, tier, words: new Set(marked.map(letters)) }];
  });
}

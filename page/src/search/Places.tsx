// Every place where a term is said, in order, with counts by tape.

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { beside, link, scope } from "../address";
import { answer, api, download, type Schema, url } from "../api";
import { shortPath, versions } from "../archive";
import { counted } from "../format";
import { Button, nameIn, SourceHeading } from "../parts/controls";
import { paneNamed, useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { reveal, Windowed } from "../parts/Windowed";
import { Moment } from "./Moment";

export type Listed = { tape: Schema["Tape"]; place: Schema["PlaceShape"]; key: string };

export function useListed(found: Schema["Places"] | undefined): Listed[] {
  return useMemo(
    () =>
      (found?.tapes ?? []).flatMap((tape) =>
        tape.places.map((place, n) => ({ tape, place, key: `${tape.id} ${place.tier} ${place.at ?? `#${n}`}` })),
      ),
    [found],
  );
}

export function Places({ term }: { term: string }) {
  const query = { ...scope(), q: term };
  const search = useResource([query, versions.lists.value], (signal) =>
    answer(api.GET("/api/places", { params: { query }, signal })),
  );
  useRestoredScroll("list", !search.isLoading);
  const listed = useListed(search.data);
  const tapes = search.data?.tapes ?? [];

  function jumpTo(tape: Schema["Tape"]) {
    const pane = paneNamed("list");
    if (pane)
      reveal(
        pane,
        listed.findIndex((own) => own.tape === tape),
        0,
      );
  }

  return (
    <>
      <h1 class="unseen">Every place</h1>
      <Pending of={search} doing="Searching" />
      <p id="outcome" class="soft" role="status">
        {search.isLoading
          ? "Searching…"
          : listed.length
            ? `${counted(listed.length, "place")} in ${counted(tapes.length, "source")}`
            : search.data && "It is said nowhere."}
        {search.data?.is_cut && ". That is the limit; filter to see the rest."}
      </p>
      {listed.length > 0 && (
        <div aria-busy={search.isLoading}>
          <div class="row">
            <Button class="quiet" onClick={() => download(url("places", { ...query, format: "csv" }))}>
              Save all as a spreadsheet
            </Button>
            {listed.some(({ place }) => place.at !== null && place.score < 1) && (
              <a href={link({ view: "replace", ...query, q: term.replaceAll('"', "") })}>Fix its spelling everywhere</a>
            )}
          </div>
          {tapes.length > 1 && (
            <details class="card counts" open={tapes.length <= 8}>
              <summary>Counts by tape</summary>
              {tapes.map((tape) => (
                <Button key={tape.id} class="quiet row spread" onClick={() => jumpTo(tape)}>
                  <bdi>{nameIn(tape) ?? shortPath(tape.path)}</bdi>
                  <span>{tape.places.length.toLocaleString("en")}</span>
                </Button>
              ))}
            </details>
          )}
          <PlaceList listed={listed} />
        </div>
      )}
    </>
  );
}

const HEARD = 2.5; // seconds after a place's start, when it is played only to be checked

/** With `tick`, each has a control before it, and plays for a moment only. */
export function PlaceList({ listed, tick }: { listed: Listed[]; tick?: (own: Listed) => ComponentChildren }) {
  return (
    <div class="card places">
      <Windowed items={listed} height={90} keyOf={(own) => own.key}>
        {(own) => {
          const { tape, place } = own;
          const [before, match, after] = place.context;
          return (
            <>
              {place === tape.places[0] && (
                <SourceHeading source={tape} href={beside({ file: tape.file, name: nameIn(tape) })}>
                  <span class="tag">{counted(tape.places.length, "place")}</span>
                </SourceHeading>
              )}
              <div class="hit ticked">
                {tick?.(own)}
                <Moment
                  source={tape}
                  spot={{ ...place, until: tick && (place.at ?? 0) + HEARD }}
                  hits={tape.places.map(({ at }) => at)}
                >
                  {place.speaker && <bdi class="soft">{`${place.speaker}: `}</bdi>}
                  {before}
                  <mark>{match}</mark>
                  {after}
                  {place.tier && <bdi class="soft">{` (${place.tier})`}</bdi>}
                </Moment>
              </div>
            </>
          );
        }}
      </Windowed>
    </div>
  );
}

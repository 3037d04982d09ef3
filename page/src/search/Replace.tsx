// Fix a name everywhere.

import { useState } from "preact/hooks";
import { address, go, listPart, scope } from "../address";
import { answer, api, type Schema } from "../api";
import { changed, versions } from "../archive";
import { inTurn } from "../file/drafts";
import { Tape } from "../file/tape";
import { clock, counted } from "../format";
import { notify } from "../notice";
import { Button } from "../parts/controls";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { Filters } from "./Filters";
import { PlaceList, useListed } from "./Places";

export function Replace() {
  const { q: name = "", heard = "" } = address.value;
  const query = { ...scope(), name, heard: heard.split(",").filter((words) => words.trim()) };
  const search = useResource([query, versions.lists.value], async (signal) =>
    name ? answer(api.GET("/api/soundalikes", { params: { query }, signal })) : undefined,
  );
  useRestoredScroll("list", !search.isLoading);
  const listed = useListed(search.data);
  const [ticked, setTicked] = useState(new Set<string>());
  const [isBusy, setBusy] = useState(false);
  const chosen = listed.filter((own) => ticked.has(own.key));
  const spellings = [...Map.groupBy(listed, (own) => own.place.context[1])].sort((a, b) => b[1].length - a[1].length);

  function tick(keys: string[], isOn: boolean) {
    const next = new Set(ticked);
    for (const key of keys) next[isOn ? "add" : "delete"](key);
    setTicked(next);
  }

  async function replace() {
    const places = chosen.map(({ tape, place }) => ({
      file: tape.file,
      at: place.at ?? 0,
      text: place.context[1],
      tier: place.tier,
    }));
    setBusy(true);
    try {
      const made = await inTurn(() => answer(api.POST("/api/replacements", { body: { name, places } })));
      setTicked(new Set());
      const { file, name: part } = address.peek();
      if (file) Tape.of(file, part).push({ undo: () => takeBack(made) });
      notify(`Wrote ${name} in ${counted(places.length, "place")}.`, { label: "Undo", take: () => undo(made) });
    } finally {
      setBusy(false);
      changed("lists", "texts", "notes");
    }
  }

  return (
    <>
      <h1>Fix a name everywhere</h1>
      <form
        key={`${name} ${heard}`}
        class="row labelled"
        onSubmit={(event) => {
          event.preventDefault();
          go({ ...listPart(), ...(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>) });
        }}
      >
        <label>
          The right spelling <input name="q" dir="auto" required defaultValue={name} />
        </label>
        <label>
          Also heard as <input name="heard" dir="auto" defaultValue={heard} />
        </label>
        <button type="submit">List</button>
      </form>
      <Filters onChange={(changes) => go({ ...listPart(), ...changes })} />
      <Pending of={search} doing="Searching" />
      <p id="outcome" class="soft" role="status">
        {search.data &&
          !search.isLoading &&
          (listed.length
            ? `${counted(listed.length, "place")} that may be this name. Listen, and tick those that are.`
            : "No other place sounds like it.")}
        {search.data?.is_cut && " There may be more after these."}
      </p>
      {listed.length > 0 && (
        <div aria-busy={search.isLoading || isBusy}>
          <div class="row">
            {spellings.slice(0, 20).map(([spelling, places]) => (
              <label key={spelling} class="concept">
                <input
                  type="checkbox"
                  checked={places.every((own) => ticked.has(own.key))}
                  onChange={(event) =>
                    tick(
                      places.map((own) => own.key),
                      event.currentTarget.checked,
                    )
                  }
                />
                <bdi>{spelling}</bdi>
                <span class="soft">{places.length}</span>
              </label>
            ))}
          </div>
          <PlaceList
            listed={listed}
            tick={({ key, place }) => (
              <input
                type="checkbox"
                aria-label={`Replace ${place.context[1]} at ${clock(place.at)}`}
                checked={ticked.has(key)}
                onChange={(event) => tick([key], event.currentTarget.checked)}
              />
            )}
          />
          <div class="row bar">
            <Button class="primary" isDisabled={!chosen.length || isBusy || search.isLoading} onClick={replace}>
              Replace {counted(chosen.length, "place")}
            </Button>
            <Button
              onClick={() =>
                tick(
                  listed.map((own) => own.key),
                  chosen.length < listed.length,
                )
              }
            >
              {chosen.length < listed.length ? "Tick all" : "Tick none"}
            </Button>
          </div>
        </div>
      )}
      <Earlier />
    </>
  );
}

async function takeBack({ number: replacement, name }: Schema["Replacement"]) {
  const params = { path: { replacement } };
  const { segments } = await answer(api.DELETE("/api/replacements/{replacement}", { params }));
  notify(`Took ${name} back out of ${counted(segments, "passage")}.`);
  changed("lists", "texts", "notes");
}

const undo = (made: Schema["Replacement"]) => inTurn(() => takeBack(made));

function Earlier() {
  const { data } = useResource(versions.lists.value, (signal) => answer(api.GET("/api/replacements", { signal })));
  if (!data?.length) return null;
  return (
    <section class="card">
      <h2>Names that were fixed</h2>
      {data.toReversed().map((made) => (
        <div key={made.number} class="row spread">
          <span>
            <bdi>{made.name}</bdi> <span class="soft">in {counted(made.segments, "passage")}</span>
          </span>
          <Button class="quiet" label={`Undo ${made.name}`} onClick={() => undo(made)}>
            Undo
          </Button>
        </div>
      ))}
    </section>
  );
}

import { useState } from "preact/hooks";
import { address, beside, go, link, scope } from "../address";
import { answer, api, download, type Hit, type Schema, url } from "../api";
import { status, versions } from "../archive";
import { counted } from "../format";
import { Button, nameIn, SourceHeading } from "../parts/controls";
import { canGloss, useGloss } from "../parts/gloss";
import { Marked } from "../parts/Marked";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { canPlay, linkTo, Moment } from "./Moment";
import { Understanding } from "./Understanding";
import { Welcome } from "./Welcome";

const [PAGE, MOST] = [20, 1000];

export function Hits() {
  const asked = address.value;
  const { q = "", like, relation, without } = asked;
  const k = Math.min(Number(asked.k) || PAGE, MOST);
  const question = { ...scope(), k, q, relation, without, weak: Boolean(asked.weak) };
  const likeness = { ...scope(), k, passage: like ?? "" };
  const search = useResource<Schema["Found"] | Schema["Explained"]>(
    [question, like, like || versions.lists.value],
    (signal) =>
      like
        ? answer(api.GET("/api/similar", { params: { query: likeness }, signal }))
        : answer(api.GET("/api/explain", { params: { query: question }, signal })),
  );
  useRestoredScroll("list", !search.isLoading);
  if (status.value?.files === 0) return <Welcome />;

  const found = search.data;
  const sources = [...Map.groupBy(found?.hits ?? [], (hit) => hit.id)];
  const save = () =>
    download(url(like ? "similar" : "search", { ...(like ? likeness : question), k: MOST, format: "csv" }));
  return (
    <>
      <h1 class="unseen">Hits</h1>
      <Pending of={search} doing="Searching" />
      <p id="outcome" class="soft" role="status">
        {search.isLoading ? "Searching…" : found && outcome(found, sources.length)}
      </p>
      {found && (
        <div aria-busy={search.isLoading}>
          {"unl" in found ? (
            <Understanding found={found} />
          ) : (
            <section class="card">
              <h2>More like this</h2>
              <p class="soft" dir="auto">
                <Marked text={found.query} width={280} />
              </p>
            </section>
          )}
          <LeftOut label="Nowhere in the archive" words={found.absent} />
          <LeftOut label="No translation is known for" words={found.untranslated} />
          {sources.map(([id, hits]) => (
            <Source key={id} hits={hits} />
          ))}
          <p class="row spread">
            {found.hits.length >= k - (search.isLoading ? k / 2 : 0) && k < MOST && (
              <Button onClick={() => go({ ...asked, k: 2 * k }, "replace")}>More hits</Button>
            )}
            {Boolean(found.weaker) && (
              <a href={link({ ...asked, weak: true })}>Show {counted(found.weaker ?? 0, "weaker hit")}</a>
            )}
            {found.hits.length > 0 && (
              <Button class="quiet" onClick={save}>
                Save all as a spreadsheet
              </Button>
            )}
          </p>
        </div>
      )}
    </>
  );
}

function outcome(found: Schema["Found"], sources: number): string {
  const { relation, folder, language, kind, where, weak } = address.value;
  if (found.hits.length) {
    return `${counted(found.hits.length, "hit")} in ${counted(sources, "source")}${weak ? ", with the weak ones" : ""}`;
  }
  if (relation) return `The archive has no ${relation} concepts for these words.`;
  if (status.value?.passages === 0) return "Nothing can be searched yet. The Files page shows what waits.";
  if (found.weaker) return "Nothing here is likely to answer that.";
  return `No hits. Try other words${folder || language || kind || where.length ? ", or fewer filters" : ""}.`;
}

function LeftOut({ label, words = [] }: { label: string; words?: string[] }) {
  if (!words.length) return null;
  return (
    <p class="soft">
      {label}: <bdi>{words.join(", ")}</bdi>
    </p>
  );
}

function Source({ hits }: { hits: Hit[] }) {
  const [first] = hits;
  if (!first) return null;
  return (
    <article class="card">
      <SourceHeading source={first} href={beside({ file: first.file, name: nameIn(first) })} />
      <ul>
        {hits.map((hit) => (
          <HitRow key={`${hit.tier} ${hit.at ?? hit.passage}`} hit={hit} others={hits} />
        ))}
      </ul>
    </article>
  );
}

function HitRow({ hit, others }: { hit: Hit; others: Hit[] }) {
  const [isGlossed, setGlossed] = useState(false);
  const gloss = useGloss(hit.text, hit.language, isGlossed) ?? [];
  const spot = { at: hit.play_at, page: hit.page, passage: hit.passage };
  return (
    <li class="hit">
      <Moment source={hit} spot={spot} hits={others.map((other) => other.at)} language={hit.language}>
        <Marked
          text={hit.text}
          marks={hit.marks}
          glosses={[...gloss, ...hit.glosses]}
          turns={hit.turns}
          width={260}
          focus={hit.answer[0]}
        />
      </Moment>
      <div class="row">
        {hit.by.map((by) => (
          <span key={by} class="tag">
            by {by}
          </span>
        ))}
        <span class="soft" title="The chance that it is relevant">
          {Math.round(100 * hit.confidence)}%
        </span>
        {hit.speaker && <bdi class="soft">{hit.speaker}</bdi>}
        {hit.tier && <bdi class="soft">{hit.tier}</bdi>}
        {canPlay(hit, spot) && <a href={linkTo(hit, spot)}>Transcript</a>}
        <a href={link({ like: hit.passage, ...scope() })}>More like this</a>
        {canGloss(hit.language) && (
          <Button
            class="quiet"
            title="Word by word, not a translation"
            isPressed={isGlossed}
            onClick={() => setGlossed(!isGlossed)}
          >
            Gloss
          </Button>
        )}
      </div>
    </li>
  );
}

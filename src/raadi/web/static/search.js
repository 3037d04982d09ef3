import { call, go, link, parameters } from "./api.js";
import { baseName, clock, counted, h, marked, notify, tag, titleOf } from "./dom.js";
import { picture } from "./picture.js";
import { player } from "./player.js";

const PAGE = 20, MOST = 1000;
const TRANSCRIPTS = /\.(srt|vtt|ass|ssa|trs|eaf|textgrid|ctm|json|xml)$/i;

export async function searchView(asked, status) {
  if (!asked.q && !asked.like) return { content: welcome(status) };
  const { q, like, folder, language, kind, where, relation, without, weak } = asked;
  const k = Math.min(Number(asked.k) || PAGE, MOST), scope = { k, folder, language, kind, where };
  const values = like ? { ...scope, passage: like } : { ...scope, q, relation, without, weak };
  const found = await call(like ? "similar" : "explain", values);
  const sources = [...Map.groupBy(found.hits, (hit) => hit.id).values()];
  const isFiltered = folder || language || kind || where.length;
  return {
    title: q || "More like this",
    content: [
      h("h1.unseen", {}, "Hits"),
      like ? h("section.card", {}, h("h2", {}, "More like this"), h("p.soft", { dir: "auto" }, marked(found.query, [], 280)))
        : picture(found, asked),
      sources.map((hits) => source(hits, asked)),
      found.absent?.length > 0 && h("p.soft", {}, "Nowhere in the archive: ", h("bdi", {}, found.absent.join(", "))),
      found.weaker > 0 && h("p", {}, h("a", { href: link({ ...asked, weak: true }) }, `Show ${counted(found.weaker, "weaker hit")}`)),
      found.hits.length > 0 && h("p.row.spread", {},
        found.hits.length === k && k < MOST ? h("button", { "data-keep": "more", onclick: () => go({ ...asked, k: 2 * k }) }, "More hits") : h("span"),
        h("a.soft", { href: `api/${like ? "similar" : "search"}?${parameters({ ...values, format: "csv" })}` }, "Save as a spreadsheet")),
    ],
    onShown: () => notify(found.hits.length ? `${counted(found.hits.length, "hit")} in ${counted(sources.length, "source")}`
      : relation ? `The archive has no ${relation} concepts for these words.`
      : `No hits. Try other words${isFiltered ? ", or fewer filters" : ""}.`),
  };
}

function welcome(status) {
  if (!status.files) {
    return h("section.welcome", {}, h("h1", {}, "This archive is empty"),
      h("p", {}, "First add some recordings or documents. They never leave this computer."),
      h("a.button", { href: "?view=files" }, "Add files"),
      h("p", {}, "For a whole folder, where it lies, run ", h("code", {}, "raadi index FOLDER")));
  }
  const hours = status.hours >= 1 ? counted(Math.round(status.hours), "hour") : counted(Math.ceil(status.hours * 60), "minute");
  return h("section.welcome", {}, h("h1", {}, "Find the moment"),
    h("p", {}, `${counted(status.files, "file")}${status.hours ? `, with ${hours} of sound` : ""}.`),
    h("p", {}, "Ask a question, try a name however it is spelled, or put a phrase in quotation marks."));
}

function source(hits, asked) {
  const [first] = hits, { title, date, speaker } = first.metadata;
  const name = first.id === first.path ? null : first.id;
  const facts = [(title || name) && baseName(first.path), date, speaker].filter(Boolean);
  return h("article.card.source", {},
    h("h2", {}, h("a", { href: link({ file: first.file, name, q: asked.q }) }, h("bdi", {}, name ?? titleOf(first)))),
    facts.length > 0 && h("div.soft", {}, facts.map((fact, n) => [n > 0 && " · ", h("bdi", {}, fact)])),
    h("ul", {}, hits.map((hit) => row(hit, hits, name, asked))));
}

function row(hit, hits, name, { q, folder, language, kind, where }) {
  const isTimed = hit.at !== null, canPlay = isTimed && !TRANSCRIPTS.test(hit.path);
  const there = link({ file: hit.file, name, q, ...(isTimed ? { t: hit.play_at } : { passage: hit.passage, page: hit.page }) });
  const place = isTimed ? `${canPlay ? "▶ " : ""}${clock(hit.play_at)}` : hit.page ? `Page ${hit.page}` : "Open";
  const content = [h("span.place", {}, place), h("span", { dir: "auto", lang: tag(hit.language) }, marked(hit.text, hit.marks, 260, hit.answer[0], hit.turns))];
  const play = () => player.open(hit, hits).play(hit.play_at, true);
  return h("li.hit", {},
    canPlay ? h("button.said", { onclick: play }, h("span.unseen", {}, "Play from"), content) : h("a.said", { href: there }, content),
    h("div.row", {},
      hit.by.map((by) => h("span.tag", {}, `by ${by}`)),
      [hit.speaker, hit.tier].filter(Boolean).map((label) => h("bdi.soft", {}, label)),
      canPlay && h("a", { href: there }, "Transcript"),
      h("a", { href: link({ like: hit.passage, folder, language, kind, where }) }, "More like this")));
}

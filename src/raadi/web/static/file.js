// The page of one recording or document.

import { call, link, parameters } from "./api.js";
import { baseName, clock, h, languageName, marked, notify, select, tag, titleOf } from "./dom.js";
import { player } from "./player.js";
import { transcript } from "./transcript.js";

const FORMATS = { txt: "Text", srt: "SRT", vtt: "WebVTT", eaf: "ELAN", textgrid: "TextGrid", ctm: "CTM", rttm: "RTTM", json: "JSON" };

export async function fileView(asked, status, signal) {
  const file = await call(`files/${encodeURIComponent(asked.file)}`, { name: asked.name });
  const found = asked.q ? await call("search", { q: asked.q, folder: file.path, k: 100 }) : { hits: [] };
  signal.throwIfAborted(); // a transcript starts a timer, which only a later abort would stop
  // Dense search scores every passage, so a hit with no matching word is marked only if it scores well.
  const hits = found.hits.filter((hit) => (!asked.name || hit.id === asked.name) && (hit.marks.length || hit.score > found.hits[0].score / 2));
  const isTimed = file.segments.some((segment) => segment.start !== null), isRecording = file.kind === "recording";
  const time = asked.t === undefined ? undefined : Number(asked.t) || 0;
  const body = isTimed ? transcript(file, hits, time, status, signal) : await pages(file, hits, asked);
  const facts = [file.metadata.title && baseName(file.path), file.duration && clock(file.duration), file.language && languageName(file.language), file.origin && `text from ${file.origin}`];
  const fields = Object.entries(file.metadata).filter(([name]) => name !== "title");
  return {
    title: titleOf(file),
    content: [
      h("h1", {}, h("bdi", {}, asked.name ?? titleOf(file))),
      h("div.soft", { title: file.path }, facts.filter(Boolean).map((fact, n) => [n > 0 && " · ", h("bdi", {}, fact)])),
      (file.note || file.state !== "indexed") && h("p.bad", {}, file.note ?? { waiting: "It is waiting to be transcribed.", offline: "The file is out of reach. Its text can still be read." }[file.state]),
      file.gaps.length > 0 && h("p.soft", {}, "Speech that got no words: ",
        file.gaps.map(([start, end]) => h("button.quiet", { onclick: () => player.play(start) }, `${clock(start)}–${clock(end)}`))),
      fields.length > 0 && h("dl.fields", {}, fields.map(([name, value]) => [h("dt", {}, name), h("dd", { dir: "auto" }, value)])),
      h("div.row.tools", {},
        isRecording && h("button", { onclick: () => copyLink(asked) }, "Copy a link to this moment"),
        isTimed && select("Save the transcript", [["", "Save as…"], ...Object.entries(FORMATS)], "",
          (format) => format && h("a", { href: `api/files/${file.file}/transcript?${parameters({ format, name: asked.name })}`, download: "" }).click()),
        body.tools,
        h("a", { href: `api/files/${file.file}/original${asked.page ? `#page=${Number(asked.page)}` : ""}`, target: "_blank" }, "The file itself")),
      body.content,
    ],
    onShown() {
      if (isRecording) {
        const isPlaying = player.file === file.file && !player.audio.paused && Math.abs(player.time - time) < 30;
        player.open(file, hits, file.markers);
        if (time !== undefined && !isPlaying) player.seek(time, true);
      }
      body.onShown();
    },
  };
}

async function copyLink({ file, q }) {
  history.replaceState(null, "", link({ file, q, t: player.time.toFixed(1) }));
  const isCopied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  notify(isCopied ? `Copied a link to ${clock(player.time)}.` : "The address bar now holds a link to this moment.");
}

async function pages(file, hits, asked) {
  // A bookmark outlives its passage when the file changes, and then its page must do.
  const passage = hits.find((hit) => hit.passage === asked.passage) ?? (asked.passage && await call(`passages/${encodeURIComponent(asked.passage)}`).catch(() => null));
  const onPage = (segment) => segment.page === (passage?.page ?? (Number(asked.page) || null));
  const texts = file.segments.map((segment) => (onPage(segment) ? segment.text : "")), begin = passage ? texts.join("\n").indexOf(passage.text) : -1;
  let offset = 0, target;
  const content = file.segments.map((segment, n) => {
    const low = Math.max(begin - offset, 0), high = begin + (passage?.text.length ?? 0) - offset;
    let parts = segment.text;
    const isHere = begin >= 0 && low < texts[n].length && high > 0;
    if (isHere) {
      const shift = [...segment.text.slice(0, low)].length - [...passage.text.slice(0, Math.max(offset - begin, 0))].length, size = [...segment.text].length;
      parts = marked(segment.text, passage.marks.map((mark) => mark.map((at) => at + shift)).filter(([at]) => at >= 0 && at < size));
    }
    offset += texts[n].length + 1;
    const element = h(isHere ? "p.here" : "p", { dir: "auto", lang: tag(segment.language) }, segment.speaker && h("b", {}, `${segment.speaker}: `), parts);
    if (isHere || (begin < 0 && segment.page && onPage(segment))) target ??= element;
    return [segment.page && segment.page !== file.segments[n - 1]?.page && h("h2", {}, `Page ${segment.page}`), element];
  });
  return {
    content: content.length > 0 && h("article.card.document", {}, content),
    onShown: () => (document.querySelector(".document mark") ?? target)?.scrollIntoView({ block: "center" }),
  };
}

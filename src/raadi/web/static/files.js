// The page that adds files and lists them.

import { call, link } from "./api.js";
import { baseName, clock, counted, fill, h, keepFocus, languageName, titleOf } from "./dom.js";
import { teaching } from "./teaching.js";
import { uploader } from "./uploads.js";

const SHOWN = 200;
const STATES = { waiting: "Waiting to be transcribed", offline: "Out of reach, still searchable" };

export async function filesView(asked, status, signal) {
  const list = h("ul.listing"), heading = h("h2"), rest = h("p.soft");
  const sift = h("input", { type: "search", dir: "auto", "aria-label": "Filter the files", placeholder: "Filter", oninput: draw });
  const card = h("section.card", {}, h("div.row.spread", {}, heading, sift), list, rest);
  let files, requests = 0;

  function draw() {
    const wanted = sift.value.toLowerCase();
    const fitting = files.filter((file) => [file.path, file.state, ...Object.values(file.metadata)].join(" ").toLowerCase().includes(wanted));
    fitting.sort((one, other) => (one.state === "indexed") - (other.state === "indexed"));
    card.hidden = !files.length;
    fill(heading, counted(files.length, "file"));
    keepFocus(() => fill(list, fitting.slice(0, SHOWN).map(row)));
    fill(rest, fitting.length > SHOWN && `And ${(fitting.length - SHOWN).toLocaleString("en")} more. Filter to see them.`);
  }

  async function refresh() {
    const request = ++requests, listed = await call("files");
    if (request !== requests) return; // a later request has a newer list
    files = listed;
    draw();
  }

  await refresh();
  return { title: "Files", content: [h("h1", {}, "Files"), uploader(status, refresh, signal), card, status.recordings > 0 && teaching(status)] };
}

function row(file) {
  const note = file.note ?? STATES[file.state];
  return h("li", {},
    h("span", {}, h("a", { href: link({ file: file.file }), title: file.path, "data-keep": `file-${file.file}` }, h("bdi", {}, titleOf(file))),
      file.metadata.title && [" ", h("bdi.soft", {}, baseName(file.path))],
      note && h(file.state === "failed" ? "div.soft.bad" : "div.soft", {}, note)),
    h("span.soft", {}, [file.language && file.language !== "und" && languageName(file.language), file.duration && clock(file.duration)].filter(Boolean).join(" · ")));
}

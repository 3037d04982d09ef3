// Send files to the archive, and show what becomes of them.

import { call, parameters } from "./api.js";
import { counted, fill, h, languageName, select } from "./dom.js";

const MORE_LANGUAGES = "am bn fa hi id ja ko ln mg pl sn tr uk ur vi yo zh".split(" ");
const sending = new Map(); // by upload: how far its files have been sent, and those that were refused
let language = "";

export function uploader(status, onChange, signal) {
  const codes = [...new Set([...status.profiles, ...MORE_LANGUAGES])].map((code) => [code, languageName(code)]);
  codes.sort((one, other) => one[1].localeCompare(other[1]));
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange: () => (upload([...input.files]), (input.value = "")) });
  const list = h("div"), cards = new Map();
  let states = "";

  async function poll() {
    if (signal.aborted) return;
    const jobs = await call("uploads");
    if (signal.aborted) return;
    for (const job of jobs) {
      if (!cards.has(job.id)) list.prepend(cards.set(job.id, card(job.id)).get(job.id).element);
      cards.get(job.id).show(job);
    }
    const now = jobs.map((job) => job.state + job.stage).join();
    if (now !== states) onChange();
    states = now;
    setTimeout(poll, 500);
  }

  poll();
  return [
    h("section.card.drop", {}, h("h2", {}, "Drop recordings, transcripts and documents here"),
      h("p.soft", {}, "They are copied into the archive. To index a folder where it lies, run ", h("code", {}, "raadi index FOLDER")),
      h("div.row", {},
        select("Language of the files", [["", "Detect the language"], ...codes], language, (code) => (language = code)),
        h("button.primary", { onclick: () => input.click() }, "Choose files"), input)),
    list,
  ];
}

// Drawn once and then updated, so that its button keeps the keyboard's focus.
function card(id) {
  const title = h("bdi"), stage = h("span.soft", { role: "status" }), faults = h("ul.soft"), bar = h("progress", { "aria-label": "Progress" });
  const cancel = h("button", { onclick: () => (sending.get(id)?.request?.abort(), call(`uploads/${id}`, {}, { method: "DELETE" })) }, "Cancel");
  return {
    element: h("section.card.job", {}, h("h2", {}, title), h("div.row", {}, stage, bar, cancel), faults),
    show(job) {
      const transfer = sending.get(id) ?? { refused: {} }, names = transfer.names ?? job.files;
      const failed = { ...transfer.refused, ...job.failed }, share = job.state === "open" ? transfer.share : job.share;
      const words = { open: "Sending", waiting: "Waiting its turn", running: job.stage || "Starting", done: "Done", failed: "Failed", cancelled: "Cancelled" };
      const text = job.files.length || !Object.keys(failed).length || job.state === "open" ? words[job.state] : "Failed";
      title.textContent = names.length === 1 ? names[0] : counted(names.length, "file");
      if (stage.textContent !== text) stage.textContent = text;
      bar.hidden = cancel.hidden = !["open", "waiting", "running"].includes(job.state);
      share == null ? bar.removeAttribute("value") : (bar.value = share);
      fill(faults, Object.entries(failed).map(([name, cause]) => h("li.bad", {}, h("bdi", {}, name), `: ${cause}`)), job.notes.map((note) => h("li", {}, note)));
    },
  };
}

export async function upload(items) {
  const files = (await Promise.all(items.map(filesIn))).flat();
  if (!files.length) return;
  const chosen = language, { id } = await call("uploads", {}, { method: "POST" });
  const transfer = { names: files.map((file) => file.name), share: 0, refused: {} }, total = files.reduce((sum, file) => sum + file.size, 1);
  sending.set(id, transfer);
  let sent = 0;
  for (const file of files) {
    // fetch cannot tell how much it has sent.
    const request = (transfer.request = new XMLHttpRequest());
    request.open("PUT", `api/uploads/${id}/file?${parameters({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => (transfer.share = (sent + event.loaded) / total);
    const outcome = await new Promise((resolve) => {
      for (const name of ["load", "error", "abort"]) request.addEventListener(name, () => resolve(name));
      request.send(file);
    });
    if (outcome === "abort") return;
    if (request.status !== 201) transfer.refused[file.name] = request.response?.detail ?? "it could not be sent";
    sent += file.size;
  }
  const isEmpty = Object.keys(transfer.refused).length === files.length;
  await (isEmpty ? call(`uploads/${id}`, {}, { method: "DELETE" }) : call(`uploads/${id}/start`, { language: chosen }, { method: "POST" }));
}

async function filesIn(item) {
  if (!item || item.name.startsWith(".")) return [];
  if (item instanceof File) return [item];
  if (item.isFile) return [await new Promise((...ends) => item.file(...ends))];
  const reader = item.createReader(), found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) found.push(...some);
  return (await Promise.all(found.map(filesIn))).flat();
}

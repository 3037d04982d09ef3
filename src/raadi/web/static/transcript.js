// A transcript that follows the sound, and can be corrected in place.

import { call } from "./api.js";
import { clock, fill, h, keepFocus, notify, select, tag } from "./dom.js";
import { editor } from "./editor.js";
import { player } from "./player.js";
import { readiness } from "./teaching.js";

const UNSURE = 0.5;

export function transcript(file, hits, time, status, signal) {
  const list = h("ol"), ready = h("span.soft", {}, readiness(status));
  const follow = h("input", { type: "checkbox", checked: true });
  const tiers = [...new Set(file.segments.map((segment) => segment.tier))];
  const found = hits.map((hit) => [hit, new Set(hit.marks.flatMap(([a, b]) => [...hit.text].slice(a, b).join("").split(/\s+/).map(bare)))]);
  const canPlay = file.kind === "recording", states = new WeakMap();
  let rows = [], timed = [], tier = "", current;

  // Three hours are 30,000 words. Only rows near the screen get an element per word.
  const watcher = new IntersectionObserver((seen) => seen.forEach((entry) => entry.isIntersecting && wordsOf(entry.target)), { rootMargin: "600px" });

  function wordsOf(row) {
    const state = states.get(row), { segment } = state;
    if (!state.words) {
      const sets = found.filter(([hit]) => hit.start <= segment.end && hit.end >= segment.start).map(([, set]) => set);
      state.words = segment.words.map(([text, start, , probability]) => h("span", {
        class: `word${probability < UNSURE ? " unsure" : ""}${sets.some((set) => set.has(bare(text))) ? " found" : ""}`,
        onclick: () => canPlay && getSelection().isCollapsed && player.play(start),
      }, text.trim()));
      if (segment.words.length) fill(state.text, state.words.map((word, n) => [segment.words[n][0].startsWith(" ") && " ", word]));
      watcher.unobserve(row);
    }
    return state.words;
  }

  function rowOf(segment, before) {
    const text = h("p", { dir: "auto", lang: tag(segment.language) }, segment.text || h("i.soft", {}, "Deleted"));
    const label = (labelled) => [labelled?.speaker, tiers.length > 1 && labelled?.tier].filter(Boolean).join(" · ");
    const at = clock(segment.start), isTimed = segment.start !== null;
    const row = h(segment.correction ? "li.segment.corrected" : "li.segment", {},
      isTimed && canPlay ? h("button.quiet", { "aria-label": `Play from ${at}`, onclick: () => player.play(segment.start) }, at) : h("span.soft", {}, isTimed && at),
      h("div", {}, label(segment) !== label(before) && h("bdi.who", {}, label(segment)), text),
      isTimed && h("span.actions", {},
        segment.correction && h("button.quiet", { "aria-label": `Undo the correction at ${at}`, onclick: () => undo(segment) }, "Undo"),
        h("button.quiet.edit", { "aria-label": `Edit the text at ${at}`, onclick: () => edit(row) }, "Edit")));
    states.set(row, { segment, text });
    watcher.observe(row);
    return row;
  }

  // Unchanged rows are reused, so that their open editors survive.
  function draw() {
    const key = ({ start, end, tier, text, correction }) => JSON.stringify([start, end, tier, text, correction]);
    const old = new Map(rows.map((row) => [key(states.get(row).segment), row]));
    const shown = file.segments.filter((segment) => !tier || (segment.tier ?? "main") === tier);
    rows = shown.map((segment, n) => old.get(key(segment)) ?? rowOf(segment, shown[n - 1]));
    timed = rows.filter((row) => states.get(row).segment.start !== null);
    keepFocus(() => fill(list, rows));
  }

  async function reload(start) {
    const [now, counts] = await Promise.all([call(`files/${file.file}`, { name: file.name }), call("status")]);
    file.segments = now.segments;
    fill(ready, readiness(counts));
    draw();
    const row = rowAt(start);
    if (document.activeElement === document.body) row?.querySelector(".edit")?.focus({ preventScroll: true });
    return row;
  }

  function edit(row, draft) {
    const { segment } = states.get(row), parts = [...row.children].slice(1);
    if (row.querySelector("form")) return;
    const close = () => {
      form.replaceWith(...parts);
      row.querySelector(".edit").focus();
    };
    const form = editor(segment, draft, close, async (text) => {
      try {
        await call(`files/${file.file}/corrections`, {}, { json: { segment: seen(segment), text } });
        await reload(segment.start);
        notify("Saved. It can be searched for now.");
      } catch (error) {
        if (error.status !== 409) throw error;
        const changed = await reload(segment.start);
        if (changed) edit(changed, text);
      }
    });
    parts.forEach((part) => part.remove());
    row.append(form);
    // A conflict reopens the editor when the server replies, and the user may be typing elsewhere by then.
    if (draft === undefined || document.activeElement === document.body) form.querySelector("textarea").focus();
  }

  async function undo(segment) {
    try {
      await call(`files/${file.file}/undo`, {}, { json: seen(segment) });
      notify("The correction is undone.");
    } finally {
      await reload(segment.start);
    }
  }

  const rowAt = (at) => timed.findLast((row) => states.get(row).segment.start <= at + 0.02);

  function highlight() {
    const row = canPlay && player.file === file.file && rowAt(player.time);
    const { segment } = row ? states.get(row) : {};
    const word = row && player.time < segment.end + 1 && wordsOf(row)[segment.words.findLastIndex(([, start]) => start <= player.time + 0.02)];
    if (word !== current) {
      current && current.classList.remove("now");
      current = word;
      if (word) {
        word.classList.add("now");
        const { top, bottom } = word.getBoundingClientRect();
        if (follow.checked && word.isConnected && !list.querySelector("form") && (top < 60 || bottom > innerHeight - 160)) word.scrollIntoView({ block: "center" });
      }
    }
  }

  const timer = setInterval(() => player.audio.paused || highlight(), 60);
  player.audio.addEventListener("seeked", () => player.audio.paused && time !== undefined && highlight(), { signal });
  // Stop following the sound when the user scrolls.
  for (const name of ["wheel", "touchmove"]) addEventListener(name, () => player.audio.paused || (follow.checked = false), { signal, passive: true });
  addEventListener("keydown", (event) => {
    if (event.key === "e" && !event.target.matches("input:not(#seek), textarea, select") && !(event.ctrlKey || event.metaKey) && rowAt(player.time)) {
      event.preventDefault();
      player.audio.pause();
      edit(rowAt(player.time));
    }
  }, { signal });
  signal.addEventListener("abort", () => (clearInterval(timer), watcher.disconnect()));

  draw();
  return {
    tools: [
      tiers.length > 1 && select("Tier", [["", "All tiers"], ...tiers.map((name) => [name ?? "main", name ?? "Main"])], "", (value) => ((tier = value), (rows = []), draw())),
      canPlay && h("label.row", {}, follow, "Follow the sound"),
    ],
    content: [
      h("p.soft", {}, canPlay && "Click a word to hear it. Faint words are ones the recogniser was unsure of. Keys: space plays, ← → skip, N and P go to hits, [ ] set the speed, E edits. ", ready),
      h("section.card", { "aria-label": "Transcript" }, list),
    ],
    onShown: () => time !== undefined && (rowAt(time) ?? rows[0]).scrollIntoView({ block: "center" }),
  };
}

const bare = (word) => word.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const seen = ({ start, end, text, tier, correction, layer, id }) => ({ start, end, text, tier, correction, layer, id });

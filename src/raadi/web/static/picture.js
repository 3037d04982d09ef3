// How a question was understood: its UNL graph, and the concepts added to it.

import { go } from "./api.js";
import { counted, h } from "./dom.js";

const RELATIONS = { P: "related", N: "opposite", G: "broader", S: "narrower" };
const LETTER = 7.4, BOX = 46, GAP = 18, RISE = 20;
let isOpen = false;

export function picture(found, asked) {
  const byWord = Map.groupBy(found.concepts, (concept) => concept.of);
  const open = isOpen || Boolean(asked.relation) || asked.without.length > 0;
  const choice = (relation, text) => h("button", {
    "aria-pressed": String((asked.relation ?? "") === relation), "data-keep": `relation-${relation}`,
    onclick: () => go({ ...asked, relation }),
  }, text);
  return h("details.card.picture", { open, ontoggle: (event) => (isOpen = event.target.open) },
    h("summary", {}, `How the question was understood · ${counted(found.concepts.length, "concept")} added`),
    found.words.length > 0 && h("div.scroll", { tabindex: 0, role: "img", "aria-label": `The question's graph: ${found.unl}` }, graph(found)),
    h("div.row", { role: "group", "aria-label": "What to look for" }, h("span.soft", {}, "Look for"),
      choice("", "These words"), ["related", "broader", "narrower", "opposite"].map((relation) => choice(relation, relation[0].toUpperCase() + relation.slice(1)))),
    [...byWord].map(([word, concepts]) => h("div.row", {}, h("bdi.soft", {}, `${word} →`), concepts.map((concept) => chip(concept, asked)))),
    asked.without.length > 0 && h("div.row", {}, h("span.soft", {}, "Left out"), asked.without.map((label) =>
      h("button.quiet", { "data-keep": "back", "aria-label": `Put back ${label}`, onclick: () => go({ ...asked, without: asked.without.filter((other) => other !== label) }) },
        h("s", { dir: "auto" }, label)))),
    h("pre", { "aria-hidden": "true" }, found.unl));
}

function chip({ label, relation, degree, source }, asked) {
  const element = h("span.concept", { title: `From ${source}` }, h("bdi", {}, label),
    h("span.soft", {}, `${RELATIONS[relation]} ${degree.toFixed(2)}`),
    h("button.quiet", { "data-keep": "remove", "aria-label": `Remove ${label}`, onclick: () => go({ ...asked, without: [...asked.without, label] }) }, "×"));
  element.style.setProperty("--degree", `${100 * degree}%`);
  return element;
}

// The words stand in a row, and each relation arches from its head to its dependent.
function graph({ words, arcs }) {
  let right = 2;
  const boxes = words.map((word) => {
    const note = [...word.restrictions.slice(0, 1), ...word.attributes.map((attribute) => `@${attribute}`)].join(" ");
    const width = Math.max(word.headword.length * (LETTER + 1), note.length * (LETTER - 1)) + 22;
    return { ...word, note, width, middle: (right += width + GAP) - GAP - width / 2 };
  });
  const height = (head, dependent) => RISE * Math.min(Math.abs(head - dependent), 4) + 6;
  const top = Math.max(2, ...arcs.map(([, head, dependent]) => height(head, dependent) + 12));
  return h("svg", { width: right - GAP + 2, height: top + BOX + 2 },
    arcs.map(([relation, head, dependent]) => {
      const from = boxes[head].middle + 8 * Math.sign(dependent - head), to = boxes[dependent].middle;
      const rise = height(head, dependent), bend = top - (rise * 4) / 3;
      return [
        h("path", { d: `M${from} ${top}C${from} ${bend} ${to} ${bend} ${to} ${top}m-4 -7l4 7l4 -7` }),
        h("text.relation", { x: (from + to) / 2, y: top - rise + 4 }, relation),
      ];
    }),
    boxes.map(({ headword, attributes, note, width, middle }) => h("g", { class: attributes.join(" ") },
      h("rect", { x: middle - width / 2, y: top, width, height: BOX, rx: 9 }),
      h("text", { x: middle, y: top + (note ? 20 : 28) }, headword),
      h("text.small", { x: middle, y: top + 37 }, note))));
}

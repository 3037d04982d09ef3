// Elements are built from nodes and text, never from markup, so nothing in an archive can become code.

const SVG = new Set(["svg", "g", "rect", "path", "text"]);

export const $ = (selector) => document.querySelector(selector);

export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

// If `draw` takes the focused element out of the page, focus it again, or the new element with the same data-keep.
export function keepFocus(draw, fallback) {
  const before = document.activeElement, { keep } = before.dataset;
  draw();
  if (document.activeElement === before) return;
  const after = before.isConnected ? before : keep && ($(`[data-keep="${CSS.escape(keep)}"]`) ?? (fallback && $(fallback)));
  if (after) after.focus({ preventScroll: true });
}

export function select(label, options, value, onchange) {
  const element = h("select", { "aria-label": label, onchange: () => onchange?.(element.value) },
    options.map(([option, text]) => h("option", { value: option, selected: option === value }, text)));
  return element;
}

// The server counts code points, and JavaScript's strings do not.
export function marked(text, marks, width = Infinity, focus = 0, turns = []) {
  const letters = [...text], ends = new Map(marks);
  let low = Math.max(0, Math.min(focus - Math.floor(width / 3), letters.length - width));
  let high = low + width;
  for (let n = 0; n < 20 && low > 0 && letters[low - 1] !== " "; n++) low--;
  for (let n = 0; n < 20 && high < letters.length && letters[high] !== " "; n++) high++;
  const names = new Map(turns.filter(([begin]) => begin < high).map(([begin, name]) => [Math.max(begin, low), name]));
  const places = [...new Set([...ends.keys(), ...names.keys()])].filter((begin) => begin >= low && begin < high);
  const parts = [low > 0 && "… "];
  for (const begin of places.sort((a, b) => a - b)) {
    parts.push(letters.slice(low, begin).join(""), names.size > 1 && names.has(begin) && h("bdi.soft", {}, `${names.get(begin) ?? "?"}: `));
    low = Math.max(low, ends.get(begin) ?? begin);
    if (ends.has(begin)) parts.push(h("mark", {}, letters.slice(begin, low).join("")));
  }
  return [...parts, letters.slice(low, high).join(""), high < letters.length && " …"];
}

export function notify(message = "", isBad = false) {
  $("#notice").textContent = message && message[0].toUpperCase() + message.slice(1);
  $("#notice").className = isBad ? "bad" : "";
}

export function clock(seconds) {
  const whole = Math.floor(seconds || 0), two = (n) => String(n).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const baseName = (path) => path.split(/[\\/]/).pop();
export const titleOf = (file) => file.metadata.title || baseName(file.path);
export const tag = (code) => (/^[a-z]{2,3}$/.test(code ?? "") && code !== "und" ? code : null);

const languages = new Intl.DisplayNames(["en"], { type: "language" });
export const languageName = (code) => (tag(code) ? languages.of(code) : "Unknown language");

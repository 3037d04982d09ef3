// The server's API, and the page's address, which holds all that a bookmark needs.

export function parameters(values) {
  const pairs = Object.entries(values).flatMap(([name, given]) => [given].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
}

export async function call(path, values = {}, options = {}) {
  if (options.json) {
    options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(options.json) };
  }
  const response = await fetch(`api/${path}?${parameters(values)}`, options).catch(() => {
    throw new Error("raadi does not answer. Is `raadi serve` still running?");
  });
  const content = await response.json().catch(() => null);
  if (!response.ok) throw Object.assign(new Error(content?.detail ?? response.statusText), { status: response.status });
  return content;
}

export function address() {
  const given = new URLSearchParams(location.search);
  return { ...Object.fromEntries(given), without: given.getAll("without"), where: given.getAll("where") };
}

export const link = (values) => `?${parameters(values)}`;

export function go(values) {
  const target = new URL(typeof values === "string" ? values : link(values), location.href).href;
  history[target === location.href ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new Event("navigate"));
}

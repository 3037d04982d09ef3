import { address, call, go } from "./api.js";
import { $, fill, keepFocus, notify } from "./dom.js";
import { fileView } from "./file.js";
import { filesView } from "./files.js";
import { showFilters } from "./filters.js";
import { listen } from "./microphone.js";
import { searchView } from "./search.js";
import { upload } from "./uploads.js";

let leaving = new AbortController(), status, shown;

async function render() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const asked = address(), view = asked.file ? fileView : asked.view === "files" ? filesView : searchView;
  const origin = document.activeElement;
  $("#ask").hidden = view !== searchView;
  for (const [id, target] of [["#to-search", searchView], ["#to-files", filesView]]) {
    $(id).ariaCurrent = view === target ? "page" : null;
  }
  notify();
  if (status) showFilters(status, asked);
  // The user can type, move the focus or leave during each await, so what follows one must check for that.
  try {
    if (!status?.files || view === filesView || (view === searchView && shown !== view)) {
      const latest = await call("status"), hasChanged = JSON.stringify(latest) !== JSON.stringify(status);
      signal.throwIfAborted();
      status = latest;
      if (hasChanged && !$("#filters input")) showFilters(status, asked);
    }
    const { title, content, onShown } = await view(asked, status, signal);
    signal.throwIfAborted();
    document.title = title ? `${title} · raadi` : "raadi";
    keepFocus(() => fill($("#view"), content), ".picture summary");
    if (shown && shown !== view) {
      scrollTo(0, 0);
      const isAsking = view === searchView && $("#ask").contains(document.activeElement);
      if (!isAsking && [origin, document.body].includes(document.activeElement)) $("main").focus({ preventScroll: true });
    }
    onShown?.();
  } catch (error) {
    if (signal.aborted) return;
    fill($("#view"));
    notify(error.message, true);
  }
  shown = view;
}

function navigate() {
  $("#q").value = address().q ?? "";
  render();
}

function ask(q) {
  const { folder, language, kind, where } = address();
  go({ q, folder, language, kind, where });
}

$("#ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask($("#q").value.trim());
});

$("#mic").addEventListener("click", async () => {
  const { signal } = leaving, typed = $("#q").value;
  const heard = await listen($("#mic"));
  if (!heard || signal.aborted) return;
  if ($("#q").value !== typed) return notify(`Heard “${heard}”, and kept what you typed.`);
  ask(heard);
  $("#q").focus();
});

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='?'], a[href='./']");
  if (anchor && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(anchor.getAttribute("href"));
  }
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    if ($("#ask").hidden) go("./");
    $("#q").focus();
  }
});

// Files may be dropped anywhere. Left to itself, the browser would leave the page to show them.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (address().view !== "files") go({ view: "files" });
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  upload([...event.dataTransfer.items].map((item) => item.webkitGetAsEntry?.() ?? item.getAsFile()));
});

addEventListener("unhandledrejection", (event) => notify(event.reason.message, true));
addEventListener("popstate", navigate);
addEventListener("navigate", navigate);
$("#q").value ||= address().q ?? ""; // it may have been typed into before this script loaded
if (!location.search) $("#q").focus();
render();

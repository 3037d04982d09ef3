import { h, tag } from "./dom.js";

// `draft` is what the user had typed when it turned out that someone else had changed the segment first.
export function editor(segment, draft, close, save) {
  const area = h("textarea", { dir: "auto", lang: tag(segment.language), maxlength: 10000, "aria-label": "What is said" }, draft ?? segment.text);
  const form = h("form", {
    async onsubmit(event) {
      event.preventDefault();
      if (area.readOnly) return;
      area.readOnly = true; // what was typed during the save would be lost when the row is redrawn
      await save(area.value).finally(() => (area.readOnly = false));
    },
    onkeydown(event) {
      if (event.key === "Escape") close();
      if (event.key === "Enter" && event.target === area && !event.isComposing) {
        event.preventDefault();
        form.requestSubmit();
      }
    },
  },
  draft !== undefined && h("p.bad", { role: "alert" }, "Not saved: this was changed elsewhere, to “", h("bdi", {}, segment.text), "”. Save again to replace that with your text."),
  area,
  h("div.row", {}, h("button.primary", {}, "Save"), h("button", { type: "button", onclick: close }, "Cancel"),
    h("span.soft", {}, "Saving it unchanged confirms it for training.")));
  return form;
}

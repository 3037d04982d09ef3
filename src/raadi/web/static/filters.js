import { go } from "./api.js";
import { $, fill, h, keepFocus, languageName, select } from "./dom.js";

export function showFilters(status, asked) {
  const choice = (name, label, any, options) => {
    const known = options.some(([value]) => value === asked[name]) || !asked[name];
    const element = select(label, [["", any], ...options, ...(known ? [] : [[asked[name], asked[name]]])],
      asked[name], (value) => go({ ...asked, [name]: value }));
    element.dataset.keep = name;
    return element;
  };
  const shortened = (folder) => folder.split(/[\\/]/).slice(-2).join("/");
  const others = (field) => asked.where.filter((filter) => !filter.startsWith(`${field}=`));
  const slot = h("span.row");

  function askValue(field) {
    const input = h("input", {
      list: "values", dir: "auto", size: 14, "aria-label": `Value of ${field}`,
      placeholder: field === "date" ? "1974..1979" : field,
      onkeydown: (event) => event.key === "Enter" && (event.preventDefault(), apply()),
      onchange: apply,
    });
    function apply() {
      if (input.value.trim()) go({ ...asked, where: [...others(field), `${field}=${input.value.trim()}`] });
    }
    fill(slot, field && [input, h("datalist", { id: "values" }, status.fields[field].map((value) => h("option", { value })))]);
    input.focus();
  }

  const fields = Object.keys(status.fields);
  keepFocus(() => fill($("#filters"), status.files > 0 && [
    choice("folder", "Folder", "All folders", status.folders.map((folder) => [folder, shortened(folder)])),
    choice("language", "Language", "All languages", Object.keys(status.languages).map((code) => [code, languageName(code)])),
    choice("kind", "Kind", "All kinds", [["recording", "Recordings"], ["document", "Documents"]]),
    fields.length > 0 && select("Filter by a field", [["", "More filters"], ...fields.map((field) => [field, field])], "", askValue),
    slot,
    asked.where.map((filter) => h("button", {
      type: "button", "aria-label": `Remove the filter ${filter}`, dir: "auto",
      onclick: () => go({ ...asked, where: asked.where.filter((other) => other !== filter) }),
    }, `${filter.replace("=", ": ")} ×`)),
  ]));
}

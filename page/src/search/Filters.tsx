import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { scope, type Values } from "../address";
import { shortPath, status } from "../archive";
import { baseName, languageName } from "../format";
import { Button, Choices, Select } from "../parts/controls";

export function Filters({ onChange }: { onChange: (changes: Values) => void }) {
  const [field, setField] = useState("");
  const value = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field) value.current?.focus();
  }, [field]);
  const { folder, language, kind, where } = scope();
  const archive = status.value;
  if (!archive?.files) return null;

  function apply() {
    const wanted = value.current?.value.trim();
    if (!wanted || !value.current) return;
    value.current.value = "";
    onChange({ where: [...where.filter((filter) => !filter.startsWith(`${field}=`)), `${field}=${wanted}`] });
    setField("");
  }

  const folderName = (path: string) => (path === archive.common_folder ? `All of ${baseName(path)}` : shortPath(path));
  const fields = Object.keys(archive.fields);
  return (
    <div id="filters" class="row">
      <Select
        label="Folder"
        options={[["", "All folders"], ...archive.folders.map((path) => [path, folderName(path)])]}
        value={folder}
        onChange={(folder) => onChange({ folder })}
      />
      <Select
        label="Language"
        options={[["", "All languages"], ...Object.keys(archive.languages).map((code) => [code, languageName(code)])]}
        value={language}
        onChange={(language) => onChange({ language })}
      />
      <Select
        label="Kind"
        options={[
          ["", "All kinds"],
          ["recording", "Recordings"],
          ["document", "Documents"],
        ]}
        value={kind}
        onChange={(kind) => onChange({ kind })}
      />
      {fields.length > 0 && (
        <Select
          label="Filter by a field"
          options={[["", "More filters"], ...fields.map((name) => [name, name])]}
          value={field}
          onChange={setField}
        />
      )}
      {field && (
        <>
          <input
            ref={value}
            list="values"
            dir="auto"
            size={14}
            aria-label={`Value of ${field}`}
            placeholder={field === "date" ? "1974..1979" : field}
            onKeyDown={(event) => event.key === "Enter" && apply()}
            onChange={apply}
          />
          <Choices id="values" values={archive.fields[field]} />
        </>
      )}
      {where.map((filter) => (
        <Button
          key={filter}
          label={`Remove the filter ${filter}`}
          onClick={() => onChange({ where: where.filter((other) => other !== filter) })}
        >
          <bdi>{filter.replace("=", ": ")}</bdi> ×
        </Button>
      ))}
    </div>
  );
}

// The archive's index of names.

import { address, go, link, listPart, scope } from "../address";
import { answer, api } from "../api";
import { versions } from "../archive";
import { counted } from "../format";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { Sift, sifted } from "../parts/Sift";
import { Windowed } from "../parts/Windowed";
import { Filters } from "./Filters";

export function Names() {
  const query = scope();
  const names = useResource([query, versions.lists.value], (signal) =>
    answer(api.GET("/api/names", { params: { query }, signal })),
  );
  useRestoredScroll("list", !names.isLoading);
  const shown = sifted(names.data ?? [], address.value.filter, (name) => Object.keys(name.spellings));
  return (
    <>
      <div class="row spread">
        <h1>Names</h1>
        <Sift label="Filter the names" />
      </div>
      <Filters onChange={(changes) => go({ ...listPart(), ...changes })} />
      <Pending of={names} />
      <p class="soft">
        {names.data && `${counted(shown.length, "name")}, known by their capitals. `}
        <a href="?view=replace">Fix a name everywhere</a>
      </p>
      {shown.length > 0 && (
        <div class="card listing" aria-busy={names.isLoading}>
          <Windowed items={shown} height={41} keyOf={(name) => name.text}>
            {({ text, count, files, spellings }) => {
              const others = Object.keys(spellings).filter((spelling) => spelling !== text);
              return (
                <>
                  <span>
                    <a href={link({ view: "find", q: text, ...query })}>
                      <bdi>{text}</bdi>
                    </a>
                    {others.length > 0 && (
                      <div class="soft">
                        also <bdi>{others.join(", ")}</bdi> ·{" "}
                        <a href={link({ view: "replace", q: text, heard: others.slice(0, 10).join(","), ...query })}>
                          Fix
                        </a>
                      </div>
                    )}
                  </span>
                  <span class="soft">
                    {count.toLocaleString("en")} in {counted(files, "file")}
                  </span>
                </>
              );
            }}
          </Windowed>
        </div>
      )}
    </>
  );
}

import { useEffect, useRef } from "preact/hooks";
import { address, filePart, link, listPart } from "./address";
import { FileView } from "./file/FileView";
import { Unsaved } from "./file/Unsaved";
import { Files } from "./files/Files";
import { Notes } from "./notes/Notes";
import { notice } from "./notice";
import { Pane } from "./parts/Pane";
import { Player } from "./player/Player";
import { Ask } from "./search/Ask";
import { Hits } from "./search/Hits";
import { Names } from "./search/Names";
import { Places } from "./search/Places";
import { Replace } from "./search/Replace";
import { Welcome } from "./search/Welcome";

const PAGES = { search: "Search", names: "Names", notes: "Notes", files: "Files" };

export function App() {
  const { view, q, like, file, name } = address.value;
  const page = view === "names" || view === "notes" || view === "files" ? view : "search";
  const hasList = Boolean(view || q || like || !file);
  const isSplit = hasList && page !== "files" && Boolean(view || q || like);
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    if (!file) document.title = [q ?? (view && PAGES[page]), "raadi"].filter(Boolean).join(" · ");
    if (notice.peek()?.isBad) notice.value = undefined;
    // What was clicked may be gone or hidden now.
    const focused = document.activeElement;
    if (
      focused === document.body ||
      !focused?.checkVisibility({ visibilityProperty: true }) ||
      focused.closest("header")
    ) {
      main.current?.querySelector<HTMLElement>(".pane:last-child")?.focus({ preventScroll: true });
    }
  }, [file, q, view, page]);

  return (
    <>
      <header>
        <a class="brand" href="?">
          <img src="icon.svg" alt="" width="28" height="28" />
          raadi
        </a>
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([own, label]) => (
            <a
              key={own}
              href={link({ view: own === "search" ? "" : own })}
              aria-current={hasList && own === page ? "page" : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
      </header>
      <main ref={main} class={isSplit ? "split" : undefined}>
        {hasList && (
          <Pane
            name="list"
            label={PAGES[page]}
            subject={link({ ...listPart(), k: "", weak: "", filter: "", state: "" })}
          >
            {page === "search" && view !== "replace" && <Ask />}
            <List />
          </Pane>
        )}
        {file ? (
          <Pane name="file" label="The open file" subject={link({ file, name })}>
            {hasList && (
              <a class="close" href={link(listPart())}>
                Back to the list
              </a>
            )}
            <FileView key={link({ file, name })} file={file} name={name} place={link(filePart())} />
          </Pane>
        ) : (
          isSplit && <p class="vacant">What you choose opens here.</p>
        )}
      </main>
      <footer>
        <Notice />
        <Unsaved />
        <Player />
      </footer>
    </>
  );
}

function List() {
  const { view, q, like } = address.value;
  if (view === "files") return <Files />;
  if (view === "notes") return <Notes />;
  if (view === "names") return <Names />;
  if (view === "replace") return <Replace />;
  if (view === "find" && q) return <Places term={q} />;
  return q || like ? <Hits /> : <Welcome />;
}

function Notice() {
  const shown = notice.value;
  const dismiss = () => {
    notice.value = undefined;
  };
  useEffect(() => {
    const timer = shown && !shown.isBad && !shown.offer ? setTimeout(dismiss, 6000) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div id="notice" role="status" class={shown?.isBad ? "row bad" : "row"}>
      {shown && <bdi>{shown.text}</bdi>}
      {shown?.offer && (
        <button
          type="button"
          onClick={() => {
            dismiss();
            shown.offer?.take();
          }}
        >
          {shown.offer.label}
        </button>
      )}
      {shown && (
        <button type="button" class="quiet" aria-label="Dismiss" onClick={dismiss}>
          ×
        </button>
      )}
    </div>
  );
}

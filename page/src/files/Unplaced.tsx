import { answer, api } from "../api";
import { changed, shortPath, status } from "../archive";
import { clock, counted } from "../format";
import { sentence } from "../notice";
import { Button, Facts } from "../parts/controls";

/** Corrections that are kept but not in force: of one file, or of all. */
export function Unplaced({ path }: { path?: string }) {
  const unplaced = status.value?.unplaced.filter((own) => !path || own.path === path) ?? [];
  if (!unplaced.length) return null;

  async function discard(correction: number) {
    await answer(api.DELETE("/api/unplaced/{correction}", { params: { path: { correction } } }));
    changed("texts");
  }

  return (
    <details class="card unplaced">
      <summary>{counted(unplaced.length, "correction")} not in force</summary>
      <p class="soft">Each is kept, and comes back when its words or its recording do.</p>
      {unplaced.map((own) => (
        <div key={own.correction} class="hit">
          <p dir="auto">{own.text}</p>
          <Facts of={[!path && shortPath(own.path), clock(own.start), sentence(own.cause)]} />
          <Button class="quiet" onClick={() => discard(own.correction)}>
            Discard
          </Button>
        </div>
      ))}
    </details>
  );
}

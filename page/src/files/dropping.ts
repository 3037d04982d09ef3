// Files may be dropped anywhere. Left to itself, the browser would leave the page to show them.

import { address, go } from "../address";
import { type Chosen, upload } from "./sending";

export function acceptDrops(): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const items = [...(event.dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
    if (address.peek().view !== "files") go({ view: "files" });
    await upload((await Promise.all(items.map(filesIn))).flat());
  });
}

async function filesIn(item: FileSystemEntry | File | null): Promise<Chosen[]> {
  if (!item || item instanceof File) return item ? [{ path: item.name, file: item }] : [];
  if (item.isFile) {
    const file = await new Promise<File>((...ends) => (item as FileSystemFileEntry).file(...ends));
    return [{ path: item.fullPath.slice(1), file }];
  }
  const [reader, entries] = [(item as FileSystemDirectoryEntry).createReader(), [] as FileSystemEntry[]];
  const more = () => new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
  for (let some = await more(); some.length; some = await more()) entries.push(...some);
  return (await Promise.all(entries.map(filesIn))).flat();
}

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, fileBeside, go, link, returns, scope, type Values } from "../address";
import { answer, api } from "../api";
import { notice, notify, report } from "../notice";
import { player } from "../player/playback";
import { Filters } from "./Filters";
import { record } from "./microphone";

export function Ask() {
  const { q = "", view, like } = address.value;
  const box = useRef<HTMLInputElement>(null);
  const typed = () => box.current?.value.trim() ?? "";
  const visit = returns.value;

  useLayoutEffect(() => {
    if (box.current && typed() !== q) box.current.value = q;
  }, [q, visit]);
  useLayoutEffect(() => {
    if (!location.search) box.current?.focus();
  }, []);

  const ask = (changes: Values = {}) => go({ view, q: typed(), ...scope(), ...changes });

  return (
    <search>
      <form
        class="question"
        onSubmit={(event) => {
          event.preventDefault();
          ask();
        }}
      >
        <input
          ref={box}
          id="q"
          type="search"
          dir="auto"
          maxLength={10_000}
          autocomplete="off"
          aria-label="Question"
          placeholder="Ask a question"
        />
        <Microphone
          typed={typed}
          onHeard={(heard) => {
            ask({ q: heard });
            box.current?.focus();
          }}
        />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      <Filters onChange={(changes) => ask({ like: typed() ? "" : like, ...changes })} />
      {q && (
        <nav aria-label="Kind of search" class="tabs">
          {[
            ["", "Best answers"],
            ["find", "Every place"],
          ].map(([own, label]) => (
            <a
              key={own}
              href={link({ view: own, q, ...scope(), ...fileBeside() })}
              aria-current={(view ?? "") === own || undefined}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
    </search>
  );
}

function Microphone({ typed, onHeard }: { typed: () => string; onHeard: (question: string) => void }) {
  const button = useRef<HTMLButtonElement>(null);
  const turn = useRef<{ stop: AbortController; isLeft: boolean } | undefined>(undefined);
  const [isLive, setLive] = useState(false);
  const place = address.value;

  useEffect(() => {
    const leave = () => {
      if (!turn.current) return;
      turn.current.isLeft = true;
      turn.current.stop.abort();
    };
    document.addEventListener("visibilitychange", leave);
    return () => {
      document.removeEventListener("visibilitychange", leave);
      leave();
    };
  }, [place]);

  async function listen() {
    if (turn.current) return turn.current.stop.abort();
    const [own, before] = [{ stop: new AbortController(), isLeft: false }, typed()];
    turn.current = own;
    player.pause();
    setLive(true);
    notify("Listening…");
    try {
      const showLevel = (level: number) => button.current?.style.setProperty("--level", String(level));
      const sound = await record(own.stop.signal, showLevel).finally(() => setLive(false));
      notice.value = undefined;
      if (!sound?.size || own.isLeft) return;
      notify("Hearing what you said…");
      const heard = await hear(sound);
      notice.value = undefined;
      if (own.isLeft) return;
      if (!heard) report("No speech was heard. Try again, nearer the microphone.");
      else if (typed() !== before) notify(`Heard “${heard}”, and kept what you typed.`);
      else onHeard(heard);
    } finally {
      turn.current = undefined;
    }
  }

  return (
    <button
      ref={button}
      type="button"
      id="mic"
      class="round"
      aria-label="Ask by voice"
      aria-pressed={isLive}
      onClick={listen}
    >
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <rect x="9" y="3" width="6" height="11" rx="3" />
        <path d="M5 11a7 7 0 0 0 14 0M12 18v3" />
      </svg>
    </button>
  );
}

async function hear(sound: Blob): Promise<string> {
  const form = new FormData();
  form.append("audio", sound, "question");
  const params = { query: { k: 1, method: "keyword" } };
  return (await answer(api.POST("/api/search", { params, body: { audio: "" }, bodySerializer: () => form }))).query;
}

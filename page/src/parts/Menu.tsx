import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A button that opens a list of actions. Arrow keys move through them, and start none. */
export function Menu({ label, items }: { label: string; items: [string, () => unknown][] }) {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (isOpen) list.current?.querySelector("button")?.focus();
  }, [isOpen]);

  function close() {
    setOpen(false);
    button.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    const buttons = [...(list.current?.querySelectorAll("button") ?? [])];
    const place = buttons.indexOf(event.target as HTMLButtonElement);
    const next = { ArrowDown: (place + 1) % buttons.length, ArrowUp: place - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined && event.key !== "Escape") return;
    event.preventDefault();
    if (next === undefined) close();
    else buttons.at(next)?.focus();
  }

  function onFocusOut(event: FocusEvent) {
    if (!button.current?.parentElement?.contains(event.relatedTarget as Node)) setOpen(false);
  }

  return (
    <span class="menu">
      <button
        ref={button}
        type="button"
        aria-haspopup="menu"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        onKeyDown={(event) => {
          if (event.key !== "ArrowDown") return;
          event.preventDefault();
          setOpen(true);
        }}
      >
        {label}
      </button>
      {isOpen && (
        <div ref={list} role="menu" aria-label={label} onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
          {items.map(([text, action]) => (
            <button
              key={text}
              type="button"
              role="menuitem"
              tabIndex={-1}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => {
                close();
                action();
              }}
            >
              {text}
            </button>
          ))}
        </div>
      )}
    </span>
  );
}

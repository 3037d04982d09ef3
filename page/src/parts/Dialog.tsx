import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sentence } from "../notice";

type Props = {
  title: string;
  /** With whether its own button was pressed to close it, and not Escape. */
  onClose: (isMeant: boolean) => void;
  /** The button that submits it, and what that does. If that fails, the dialog stays with all that was typed. */
  action?: [string, (form: FormData) => Promise<unknown>];
  children: ComponentChildren;
};

export function Dialog({ title, onClose, action, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ isBusy?: boolean; cause?: string }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function closed() {
    const pane = dialog.current?.closest<HTMLElement>(".pane");
    onClose(dialog.current?.returnValue === "button");
    // What opened it may be gone now.
    setTimeout(() => document.activeElement === document.body && pane?.focus({ preventScroll: true }));
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await action?.[1](new FormData(event.currentTarget as HTMLFormElement));
      dialog.current?.close();
    } catch (error) {
      setState({ cause: sentence((error as Error).message) });
    }
  }

  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={closed}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <p class="bad" role="alert" dir="auto">
          {state.cause}
        </p>
        <div class="row">
          {action && (
            <button type="submit" class="primary" aria-disabled={state.isBusy}>
              {action[0]}
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close("button")}>
            {action ? "Cancel" : "Close"}
          </button>
          {state.isBusy && <progress aria-label="Saving" />}
        </div>
      </form>
    </dialog>
  );
}

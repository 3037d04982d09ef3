import type { ComponentChildren } from "preact";
import { shortPath } from "../archive";
import { titleOf } from "../format";

export function Select(props: {
  label: string;
  options: string[][];
  value?: string;
  onChange: (value: string) => void;
}) {
  const { options, value = "" } = props;
  const all = options.some(([own]) => own === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={props.label} value={value} onChange={(event) => props.onChange(event.currentTarget.value)}>
      {all.map(([own, text]) => (
        <option key={own} value={own}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Choices({ id, values = [] }: { id: string; values?: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

type Fact = string | number | false | null | undefined;

/** Each in its own direction, with dots between them. */
export function Facts({ of }: { of: Fact[] }) {
  return (
    <div class="soft facts">
      {[...new Set(of.filter(Boolean))].map((fact) => (
        <span key={fact}>
          <bdi>{fact}</bdi>
        </span>
      ))}
    </div>
  );
}

type Source = { id?: string; path: string; metadata: Record<string, string> };

export const nameIn = (source: Source) => (source.id && source.id !== source.path ? source.id : undefined);

export function SourceHeading({
  source,
  href,
  children,
}: {
  source: Source;
  href: string;
  children?: ComponentChildren;
}) {
  const [title, path] = [nameIn(source) ?? titleOf(source), shortPath(source.path)];
  return (
    <div class="source">
      <div class="row spread">
        <h2>
          <a href={href}>
            <bdi>{title}</bdi>
          </a>
        </h2>
        {children}
      </div>
      <Facts of={[path !== title && path, source.metadata.date, source.metadata.speaker]} />
    </div>
  );
}

type ButtonProps = {
  onClick: () => unknown;
  children: ComponentChildren;
  class?: string;
  label?: string;
  title?: string;
  isPressed?: boolean;
  isDisabled?: boolean;
  /** Space then plays or pauses, and does not press it again. */
  plays?: boolean;
};

export function Button(props: ButtonProps) {
  return (
    <button
      type="button"
      class={props.class}
      title={props.title}
      aria-label={props.label}
      aria-pressed={props.isPressed}
      aria-disabled={props.isDisabled}
      data-plays={props.plays}
      onClick={() => props.isDisabled || props.onClick()}
    >
      {props.children}
    </button>
  );
}

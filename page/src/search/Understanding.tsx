// How a question was understood: in plain words first, and in UNL's notation one click further.

import { signal } from "@preact/signals";
import { address, go } from "../address";
import type { Schema } from "../api";
import { Button } from "../parts/controls";
import { Graph } from "./Graph";

type Explained = Schema["Explained"];

const RELATIONS = { P: "related", N: "opposite", G: "broader", S: "narrower" };
const CHOICES = {
  "": "These words",
  related: "Related",
  broader: "Broader",
  narrower: "Narrower",
  opposite: "Opposite",
};
/** What a UNL relation says of its dependent. */
const ROLES: Record<string, string> = {
  agt: "is who or what does",
  obj: "is what is affected by",
  aoj: "is what is described by",
  mod: "describes",
  man: "is the manner of",
  pos: "owns",
  qua: "is the amount of",
  nam: "is the name of",
  plc: "is the place of",
  plf: "is the starting place of",
  plt: "is the destination of",
  tim: "is the time of",
  tmf: "is the beginning of",
  tmt: "is the end of",
  dur: "is the duration of",
  rsn: "is the reason for",
  pur: "is the purpose of",
  ins: "is the means of",
  ben: "benefits from",
  and: "goes with",
  or: "is an alternative to",
};
const isOpen = signal(false);

export function Understanding({ found }: { found: Explained }) {
  const asked = address.value;
  const open = isOpen.value || Boolean(asked.relation) || asked.without.length > 0;
  return (
    <details
      class="card understanding"
      open={open}
      onToggle={(event) => {
        isOpen.value = event.currentTarget.open;
      }}
    >
      <summary>How the question was understood</summary>
      <ul class="plain">
        {inPlainWords(found).map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
      {[...Map.groupBy(found.concepts, (concept) => concept.of)].map(([word, concepts]) => (
        <div key={word} class="row">
          <span class="soft">
            For “<bdi>{word}</bdi>”, also
          </span>
          {concepts.map(({ label, relation, degree, source }) => (
            <span
              key={`${label} ${source}`}
              class="concept"
              title={`From ${source}, with the weight ${degree.toFixed(2)}`}
              style={{ "--degree": `${100 * degree}%` }}
            >
              <bdi>{label}</bdi>
              <span class="soft">
                {source === "lexicon" ? "translation" : degree === 1 && relation === "P" ? "same" : RELATIONS[relation]}
              </span>
              <Button
                class="quiet"
                label={`Remove ${label}`}
                onClick={() => go({ ...asked, without: [...asked.without, label] })}
              >
                ×
              </Button>
            </span>
          ))}
        </div>
      ))}
      {asked.without.length > 0 && (
        <div class="row">
          <span class="soft">Left out</span>
          {asked.without.map((label) => (
            <Button
              key={label}
              class="quiet"
              label={`Put back ${label}`}
              onClick={() => go({ ...asked, without: asked.without.filter((other) => other !== label) })}
            >
              <s dir="auto">{label}</s>
            </Button>
          ))}
        </div>
      )}
      <div class="row">
        <span class="soft">Look for</span>
        {Object.entries(CHOICES).map(([relation, label]) => (
          <Button
            key={relation}
            isPressed={(asked.relation ?? "") === relation}
            onClick={() => go({ ...asked, relation })}
          >
            {label}
          </Button>
        ))}
      </div>
      {found.words.length > 0 && (
        <details>
          <summary>In UNL’s notation</summary>
          <Graph found={found} />
          <pre>{found.unl}</pre>
        </details>
      )}
    </details>
  );
}

function inPlainWords({ words, arcs }: Explained): string[] {
  const quoted = (place: number) => `“\u2068${words[place]?.text || words[place]?.headword}\u2069”`;
  const roles = arcs.map(
    ([relation, head, dependent]) => `${quoted(dependent)} ${ROLES[relation] ?? "belongs with"} ${quoted(head)}.`,
  );
  const senses = words.flatMap(({ restrictions, attributes }, place) => {
    const kind = restrictions.find((restriction) => /^i(cl|of)>/.test(restriction))?.slice(4);
    const facts = [kind && `is taken in the sense of “${kind}”`, attributes.includes("not") && "is denied"].filter(
      Boolean,
    );
    return facts.length ? [`${quoted(place)} ${facts.join(", and ")}.`] : [];
  });
  return [
    ...new Set([
      "raadi looks for your words, for what sounds like them, and for passages that mean the same.",
      ...roles,
      ...senses,
    ]),
  ];
}

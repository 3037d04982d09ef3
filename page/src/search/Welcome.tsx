import { status } from "../archive";
import { counted } from "../format";

export function Welcome() {
  if (!status.value) return null;
  const { files, hours } = status.value;
  if (!files) {
    return (
      <section class="welcome">
        <h1>This archive is empty</h1>
        <p>First add some recordings or documents. They never leave the computer that raadi runs on.</p>
        <a class="button" href="?view=files">
          Add files
        </a>
      </section>
    );
  }
  const length = hours >= 1 ? counted(Math.round(hours), "hour") : counted(Math.ceil(hours * 60), "minute");
  return (
    <section class="welcome">
      <h1>Find the moment</h1>
      <p>
        {counted(files, "file")}
        {hours > 0 && `, with ${length} of sound`}.
      </p>
      <p>Ask a question, try a name however it is spelled, or put a phrase in quotation marks.</p>
    </section>
  );
}

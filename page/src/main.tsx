import { render } from "preact";
import { App } from "./App";
import { refreshStatus } from "./archive";
import { resumeDrafts } from "./file/drafts";
import { acceptDrops } from "./files/dropping";
import { followJobs } from "./files/jobs";
import { handleKeys } from "./keys";
import { report } from "./notice";
import "./styles/base.css";
import "./styles/lists.css";
import "./styles/file.css";
import "./styles/player.css";

// An action that fails says why, wherever it was started.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
handleKeys();
acceptDrops();
render(<App />, document.body);
refreshStatus();
resumeDrafts();
followJobs();

import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { queries } from "./api/reads";
import { App } from "./shell/App";
import "uplot/dist/uPlot.min.css";
import "./styles/page.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/labels.css";

render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
  document.body,
);

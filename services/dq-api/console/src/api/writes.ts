// The routes under /act/, with their types.

import { ApiError, call, lost, parse, send } from "./http";
import type { Asked, coordinator, gate, reference } from "./types";

interface Routes {
  accept: [reference.AcceptRequest, reference.AcceptResponse];
  bar: [gate.ExcludeRequest, gate.ExcludeResponse];
  cancel: [coordinator.CancelBatchRequest, coordinator.CancelBatchResponse];
  dismiss: [reference.DismissRequest, reference.DismissResponse];
  import: [gate.ImportProductsRequest, gate.ImportProductsResponse];
  plan: [reference.PlanRequest, reference.PlanResponse];
  revert: [reference.RevertRequest, reference.RevertResponse];
  rollback: [coordinator.RollbackRequest, coordinator.RollbackResponse];
  sync: [reference.SyncRequest, reference.SyncResponse];
}

export function write<R extends keyof Routes>(route: R, request: Asked<Routes[R][0]>): Promise<Routes[R][1]> {
  return call(`act/${route}`, request);
}

/** The batch goes on if the page is closed. */
export async function runBatch(
  request: Asked<coordinator.RunBatchRequest>,
  onEvent?: (event: coordinator.RunBatchResponse) => void,
): Promise<coordinator.Summary> {
  for await (const line of lines(await send("act/run", request))) {
    const event = parse<coordinator.RunBatchResponse & { detail?: string }>(line);
    if (event.detail) {
      throw new ApiError(503, event.detail);
    }
    if (event.summary) {
      return event.summary;
    }
    onEvent?.(event);
  }
  return lost();
}

async function* lines(response: Response): AsyncGenerator<string> {
  const reader = (response.body ?? lost()).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value } = await reader.read().catch(lost);
    if (value === undefined) {
      return;
    }
    const parts = (unfinished + value).split("\n");
    unfinished = parts.pop() ?? "";
    yield* parts;
  }
}

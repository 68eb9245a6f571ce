// The messages of proto/, by service.

export type * as collector from "../../proto/seongbun/collector/v1/collector";
export type * as coordinator from "../../proto/seongbun/coordinator/v1/coordinator";
export type * as feeds from "../../proto/seongbun/coordinator/v1/feeds";
export type * as catalogue from "../../proto/seongbun/dq_api/v1/catalogue";
export type * as pages from "../../proto/seongbun/dq_api/v1/console";
export type * as quality from "../../proto/seongbun/dq_api/v1/quality";
export type * as gate from "../../proto/seongbun/ingest_gate/v1/ingest_gate";
export type * as markets from "../../proto/seongbun/normalizer/v1/markets";
export type * as normalizer from "../../proto/seongbun/normalizer/v1/normalizer";
export type * as reference from "../../proto/seongbun/normalizer/v1/reference";

/** A message as JSON has it: bytes are in base64. */
export type Json<Message> = Message extends Uint8Array
  ? string
  : Message extends object
    ? { [Field in keyof Message]: Json<Message[Field]> }
    : Message;

/** A request, in which any field may be left out. */
export type Asked<Message> = Message extends Uint8Array
  ? string
  : Message extends (infer Item)[]
    ? Asked<Item>[]
    : Message extends object
      ? { [Field in keyof Message]?: Asked<Message[Field]> }
      : Message;

export interface Page<Row> {
  total: number;
  items: Row[];
  notes?: string[];
}

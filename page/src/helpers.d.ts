// openapi-fetch turns tuples into plain arrays while it drops write-only fields, of which this API has none.

export type * from "../node_modules/openapi-typescript-helpers/dist/index.mjs";
export type Readable<T> = T;
export type Writable<T> = T;

/**
 * A service's message, its Korean, and its English where the page must not speak of flags.
 *
 * `{gaps}` stand for any text. That of `{why…}` is a message itself, and `{date…}`, `{metric}` and `{fields}` are put
 * into words. The first sentence that fits is taken.
 */
export type Sentence = [message: string, korean: string, english?: string];

// Reads the embedded data, and the state that the address holds.

/** @type {Map<string, any>} */
const parsedBlocks = new Map();
/** @type {WeakMap<object, Map<string, any>>} */
const nameIndexes = new WeakMap();

/**
 * @template {keyof Blocks} Kind
 * @param {Kind} kind
 * @returns {Blocks[Kind]}
 */
function block(kind, number = 0) {
    const id = `${kind}-${number}`;
    if (!parsedBlocks.has(id)) parsedBlocks.set(id, JSON.parse(byId(id).textContent));
    return parsedBlocks.get(id);
}

/**
 * @template {{name: string}} Item
 * @param {Item[]} items
 * @param {string} name
 * @returns {Item | undefined}
 */
function named(items, name) {
    if (!nameIndexes.has(items)) nameIndexes.set(items, new Map(items.map((i) => [i.name, i])));
    return nameIndexes.get(items)?.get(name);
}

/**
 * Follows keys into JSON of any shape.
 * @param {unknown} value
 * @param {string[]} keys
 * @returns {unknown}
 */
function dig(value, ...keys) {
    for (const key of keys) {
        if (!value || typeof value !== "object" || !Object.hasOwn(value, key)) return undefined;
        value = Reflect.get(value, key);
    }
    return value;
}

/** @param {unknown} value */
function entriesOf(value) {
    return value && typeof value === "object" ? Object.entries(value) : [];
}

/** @param {unknown} value */
function numberOr0(value) {
    return typeof value === "number" ? value : 0;
}

/** An interval that is too wide has no ends to draw or to save.
 * @param {StatedInterval | undefined} interval */
function endsOf(interval) {
    return typeof interval === "object" ? interval : undefined;
}

/** @param {unknown} value */
function textOf(value) {
    return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** @param {number} run @param {string[]} keys */
function setting(run, ...keys) {
    return dig(block("index").runs[run].config, ...keys);
}

/** @param {number} run */
function instanceOf(run) {
    return textOf(setting(run, "instance", "id")) || block("index").runs[run].id;
}

/** @param {number} run */
function runLabel(run) {
    const started = showDate(setting(run, "timestamp"));
    return [`#${run + 1} ${instanceOf(run)}`, started].filter(Boolean).join(" · ");
}

/** @param {string} key */
function stateOf(key) {
    return new URLSearchParams(location.hash.slice(1)).get(key);
}

/** The address of this state with some keys changed; null removes one.
 * @param {Record<string, string | null>} changes */
function address(changes) {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(changes)) {
        if (value === null) state.delete(key);
        else state.set(key, value);
    }
    return `#${state}`;
}

/** The address of another view. It keeps the chosen run and pair, and leaves behind all else, such
 * as a search.
 * @param {string} view @param {Record<string, string>} more */
function viewAddress(view, more = {}) {
    const kept = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) =>
        ["run", "a", "b"].includes(key),
    );
    return `#${new URLSearchParams({ view, ...Object.fromEntries(kept), ...more })}`;
}

/** Changes the address without a step that Back would have to undo.
 * @param {Record<string, string | null>} changes */
function amendAddress(changes) {
    if (Object.entries(changes).some(([key, value]) => stateOf(key) !== value))
        history.replaceState(history.state, "", address(changes));
}

/** @param {number} run */
function idOf(run) {
    return block("index").runs[run].id;
}

/** The run's place in the page, or -1.
 * @param {string | null} id */
function runWithId(id) {
    return block("index").runs.findIndex((run) => run.id === id);
}

/** The run that the address names, else the newest. It is -1 if the page lacks the named one. */
function currentRun() {
    const id = stateOf("run");
    return id === null ? block("index").runs.length - 1 : runWithId(id);
}

/** @param {number} run */
function seriesOf(run) {
    return block("history").series.find(({ runs }) => runs.some((r) => r.run_id === idOf(run)));
}

// A run's configuration, its phases and its counters.

/** @param {string} title @param {string} note @param {unknown} json */
function settingsCard(title, note, json) {
    const rows = flatten(json);
    return rows.length > 0 && card(title, note, facts(rows));
}

/** @param {unknown} object @param {string[]} keys */
function without(object, keys) {
    return Object.fromEntries(entriesOf(object).filter(([key]) => !keys.includes(key)));
}

/** The topology lists each thread. The card has one line for each socket.
 * @param {unknown} system */
function hostCard(system) {
    const threads = dig(system, "cpu_topology");
    if (!Array.isArray(threads)) return settingsCard("Host", "", system);
    const socketOf = (/** @type {unknown} */ thread) => numberOr0(dig(thread, "socket"));
    const cpu_topology = [...new Set(threads.map(socketOf))].map((socket) => {
        const own = threads.filter((thread) => socketOf(thread) === socket);
        const cores = new Set(own.map((thread) => dig(thread, "core"))).size;
        return `socket ${socket}: ${showCounted(cores, "core")}, ${showCounted(own.length, "thread")}`;
    });
    return settingsCard("Host", "", { ...Object(system), cpu_topology });
}

/** @param {unknown} phases */
function phasesCard(phases) {
    const rows = entriesOf(phases)
        .map(([label, ns]) => ({ label, value: numberOr0(ns), text: showTime(numberOr0(ns)) }))
        .sort((a, b) => b.value - a.value);
    return rows.length > 0 && card("Phases", "The wall time in detail.", ranking(rows));
}

/** @param {number} run @returns {Child[]} */
function runView(run) {
    const { rewind } = block("table", run);
    const { id, config } = block("index").runs[run];
    const general = { id, ...without(config, ["instance", "system", "rewind"]) };
    const resources = block("details", run).resource_totals;
    const measured = [
        phasesCard(dig(rewind, "phases_ns")),
        countersCard(
            "Resources",
            "Sums over the test steps, one sample each; memory_bytes is the most seen.",
            resources,
        ),
        countersCard("Counters", "What the strategy counted.", dig(rewind, "counters")),
        hostCard(setting(run, "system")),
    ];
    const configured = [
        settingsCard(
            "Conditions",
            "",
            without(rewind, ["phases_ns", "counters", "format", "settings", "wall_ns"]),
        ),
        settingsCard("Instance", "", setting(run, "instance")),
        settingsCard("Settings", "As the config gave them.", dig(rewind, "settings")),
        settingsCard("Run", "", general),
    ];
    return [
        runHeading(run),
        el("div", "columns top", el("div", "pile", ...configured), el("div", "pile", ...measured)),
    ];
}

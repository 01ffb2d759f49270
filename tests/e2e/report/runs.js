// Writes made-up runs for the report's tests. As a program: runs.js RESULTS_DIR COUNT.
const fs = require("node:fs");
const path = require("node:path");

const GAS = 30e6;

function step(timeNs, fail = 0) {
    const gas = fail ? 0 : GAS;
    return {
        aggregated: {
            time_total: timeNs + 1e6,
            gas_used_total: gas,
            gas_used_time_total: gas && timeNs,
            success: 2 - fail,
            fail,
            resource_totals: { cpu_usec: 1500, disk_read_bytes: 2048, memory_delta_bytes: -4096 },
        },
    };
}

/** A test of about `ms` milliseconds, whose samples scatter by that share. */
function measured(ms, count = 8, scatter = 0.02) {
    const samples = Array.from({ length: count }, (_, i) => {
        const time_ns = Math.round(ms * 1e6 * (1 + scatter * Math.sin(i * 5 + ms)));
        return { gas: GAS, time_ns, step_time_ns: time_ns + 1e6, reset_ns: 1e8 };
    });
    return { steps: { test: step(ms * 1e6) }, rewind: { verdict: "ok", samples } };
}

function broken(verdict, reason) {
    return { steps: { test: step(1e6, 1) }, rewind: { verdict, reason, samples: [] } };
}

/** `tests` and `logs` are lists of [name, entry]. With `rewind: null` the run is benchmarkoor's. */
function writeRun(results, { start, id = "geth", tests, logs, config, rewind = {} }) {
    const dir = path.join(results, "runs", `${start}_0000abcd_geth`);
    const save = (name, json) => fs.writeFileSync(path.join(dir, name), JSON.stringify(json));
    const ours = rewind && { rewind: { format: 1, strategy: "live-rewind", ...rewind } };
    fs.mkdirSync(dir, { recursive: true });
    save("config.json", {
        timestamp: start,
        timestamp_end: start + 10,
        suite_hash: "0123456789abcdef",
        instance: { id, client: "geth", rollback_strategy: "container-recreate" },
        status: "completed",
        ...ours,
        ...config,
    });
    save("result.json", { tests: Object.fromEntries(tests), ...ours });
    if (logs) save("result.block-logs.json", Object.fromEntries(logs));
    return dir;
}

module.exports = { broken, measured, step, writeRun };

if (require.main === module) {
    for (let start = 1; start <= Number(process.argv[3]); start++) {
        writeRun(process.argv[2], { start, tests: [["a.txt", measured(10 * start)]] });
    }
}

// The clients and prices views, against `summary` and `reprice`.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { bench, cells, click, mainText, once, pageTest, see, show } = require("./browser.js");
const { broken, writeRun } = require("./runs.js");

const SIZES = [1, 2, 3, 4, 5];
const HOSTILE = "<img src=x onerror=alert(1)>";
const OPCODES = { mulmod: ["MULMOD", "POP"], jumpdest: ["JUMPDEST"], [HOSTILE]: ["DIV"] };
const runs = [];

/** `ns` has the time of each workload's operation with its loop. */
function writeClient(start, id, ns, instance = {}) {
    const tests = Object.keys(OPCODES).flatMap((workload, w) =>
        SIZES.map((size) => {
            const samples = [{ gas: size * 1e6, time_ns: 2e6 + size * 1e5 * ns[w] }];
            const test = ns[w]
                ? { rewind: { verdict: "ok", samples } }
                : broken("failed", "INVALID");
            return [`${workload}_${size}M.txt`, test];
        }),
    );
    const settings = { environment: { LICENCE: `hush-${id}` } };
    const config = { instance: { id, client: id, ...instance }, rewind: { settings } };
    return writeRun("clients", { start, tests, config });
}

const makeReport = once(() => {
    writeClient(1, "geth", [900, 900, 900]);
    runs.push(writeClient(2, "geth", [204, 4, 50]));
    runs.push(writeClient(3, "reth", [302, 2, 0], { drop_memory_caches: "tests" }));
    const tests = Object.entries(OPCODES).flatMap(([workload, opcodes]) =>
        SIZES.map((size) => ({
            name: `${workload}_${size}M.txt`,
            opcode_count: Object.fromEntries(opcodes.map((opcode) => [opcode, size * 1e5])),
            rewind: { target: { operation: opcodes[0] } },
        })),
    );
    fs.mkdirSync("clients/suites/0123456789abcdef", { recursive: true });
    fs.writeFileSync("clients/suites/0123456789abcdef/summary.json", JSON.stringify({ tests }));
    bench("report", "clients", "--out", "clients.html");
    return "clients.html";
});

pageTest("the newest run of each client is ranked as by summary", makeReport, async () => {
    await show("Clients");
    const { tests } = JSON.parse(bench("summary", ...runs, "--format", "json"));
    const cell = ({ mgas_per_s, rank, gap, verdict }) =>
        rank ? `${mgas_per_s.toFixed(2)} #${rank} ×${gap.toFixed(2)}` : verdict;
    assert.equal(tests.length, 15);
    assert.deepEqual(
        await cells(),
        tests.map((test) => [test.name, ...test.runs.map(cell)]),
    );
    await see("th", "reth*");
    assert.match(await mainText(), /Not alike: the page cache dropping differs/);
    assert.doesNotMatch(fs.readFileSync("clients.html", "utf8"), /hush-/);
});

pageTest("each client's line runs through its points", makeReport, async (page) => {
    await show("Prices");
    const shown = (await cells()).map((row) => row.join("|"));
    assert.deepEqual(shown, [
        "mulmod|MULMOD|200|200 – 200|300|300 – 300|reth|8|30|",
        `${HOSTILE}|DIV|50.0|50.0 – 50.0|||geth|5|5|not measured on reth`,
        "jumpdest|JUMPDEST|4.00|4.00 – 4.00|2.00|2.00 – 2.00|geth|1|1|",
    ]);
    await click("td a", "jumpdest");
    await see("h2", "jumpdest on reth");
    const distances = await page.$$eval(".timeline.fit", (charts) =>
        charts.flatMap((chart) => {
            const line = chart.querySelector("line").getBoundingClientRect();
            return [...chart.querySelectorAll(".dot")].map((dot) => {
                const { x, y, width, height } = dot.getBoundingClientRect();
                const onLine = line.bottom - (line.height * (x + width / 2 - line.x)) / line.width;
                return Math.abs(y + height / 2 - onLine);
            });
        }),
    );
    assert.equal(distances.length, 10);
    assert.ok(Math.max(...distances) < 4, `${distances}`);
});
